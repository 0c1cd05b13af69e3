import { digest } from '../../core/digest.ts';
import { columnsIn, columnsReadBy, ignoresRepeats, printAggregate, qualified } from '../formulas.ts';
import { fansOut } from '../join-paths.ts';
import { type Aggregate, type Dimension, GRANULARITIES, type Rollup } from '../layer.ts';
import { storedValue } from '../rollup-table.ts';
import { type ColumnUse, type RowSql, segmentSql } from './filters.ts';
import type { Part } from './parts.ts';
import { restrictionOf } from './policies.ts';
import type { Question } from './question.ts';
import { bucket, divides } from './times.ts';

/** A rollup that stands in for the rows of a part's home. */
export interface RolledUp {
  readonly rollup: Rollup;
  value(aggregate: Aggregate): string;
}

/** The part over the smallest rollup that gives exactly its answer, or else as it is. */
export function withRollup(part: Part, { layer, ungrouped }: Question): Part {
  const { home, steps, series } = part;
  const usable = (home.rollups ?? []).filter(({ table }) => table);
  if (usable.length === 0 || ungrouped || series) return part;
  // A rollup holds every row unmasked, and has lost the grain by which repeats are told apart.
  if (restrictionOf(layer, home) || fansOut(steps) || steps.some(({ join }) => !join.keys)) return part;
  const over = usable.toSorted(bySize).map((rollup) => overRollup(part, rollup));
  return over.find((each) => each !== undefined) ?? part;
}

function bySize(one: Rollup, other: Rollup): number {
  const keys = ({ dimensions, segments, time }: Rollup): number =>
    dimensions.length + segments.length + Number(!!time);
  const coarseness = ({ time }: Rollup): number => (time ? GRANULARITIES.indexOf(time.granularity) : -1);
  return keys(one) - keys(other) || coarseness(other) - coarseness(one);
}

function overRollup(part: Part, rollup: Rollup): Part | undefined {
  const { home, keys, steps, values } = part;
  const { dimensions, time } = rollup;
  const timeDimension = home.dimensions.find(({ column }) => column === time?.column);
  const isKept = ({ model, column, survives }: ColumnUse): boolean => {
    if (model !== home.name || dimensions.includes(column)) return true;
    if (column !== time?.column) return false;
    return (
      (timeDimension?.type === 'date' && divides(time.granularity, 'day')) || !!survives?.(time.granularity)
    );
  };
  const flags = new Map(
    rollup.segments.map((each) => [
      segmentSql(each).sql,
      qualified({ model: home.name, column: each.column }),
    ]),
  );
  const conditions = part.conditions.map((each): RowSql => {
    const flag = flags.get(each.sql);
    return flag ? { ...each, sql: flag, columns: [] } : each;
  });
  const joined = columnsIn(...steps.map(({ join }) => join.condition));
  if (![...[...keys, ...conditions].flatMap(({ columns }) => columns), ...joined].every(isKept))
    return undefined;
  const fixed = [...keys, ...conditions].map(({ sql }) => sql);
  const isOneRow = [...keysOf(rollup, home.name, timeDimension), ...flags.values()].every((sql) =>
    fixed.includes(sql),
  );
  const value = (aggregate: Aggregate): string | undefined => {
    const stored = rollup.values.find((each) => digest(each.aggregate) === digest(aggregate));
    const isOverKeys = ignoresRepeats(aggregate) && columnsReadBy(aggregate).every(isKept);
    return isOverKeys ? printAggregate(aggregate) : stored && storedValue(stored, isOneRow);
  };
  if (!values.every(({ aggregate }) => value(aggregate))) return undefined;
  return { ...part, conditions, rolledUp: { rollup, value: (aggregate) => value(aggregate) as string } };
}

/** As a query would write them. */
function keysOf({ dimensions, time }: Rollup, model: string, dimension: Dimension | undefined): string[] {
  const plain = dimensions.map((column) => qualified({ model, column }));
  if (!time || !dimension) return plain;
  const value = { sql: qualified({ model, column: time.column }), type: dimension.type };
  return [...plain, bucket(value, dimension, time.granularity, 'UTC').sql];
}
