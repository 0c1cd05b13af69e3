import { quoteString } from '../../core/sql/quote.ts';
import {
  identifier,
  ignoresRepeats,
  merged,
  printAggregate,
  printFilters,
  qualified,
  valuesOf,
} from '../formulas.ts';
import { fansOut, stepsTo } from '../join-paths.ts';
import type { ColumnReference, SemanticModel } from '../layer.ts';
import { type Part, type Value, valueKey } from './parts.ts';
import type { Relations } from './relations.ts';
import type { Series } from './windows.ts';

/** These give 0 for no rows, where other aggregates give NULL. */
const COUNTING = ['count', 'count_if', 'approx_distinct'];

/** Rows, and how to group them into the rows of the result. */
interface Grouping {
  /** FROM, with its joins and WHERE. One item may span lines only where it holds a user's text. */
  readonly from: readonly string[];
  /** The result's dimensions. */
  readonly keys: readonly string[];
  /** What else tells groups apart. Absent where every row is a row of the result. */
  readonly hiddenKeys: readonly string[] | undefined;
  value(value: Value): string;
}

export function groupParts(parts: readonly Part[], relations: Relations, ungrouped: boolean): Grouping {
  const groupOf = (part: Part): Grouping =>
    part.series
      ? groupWindows(part, part.series, periodsOf(part.series, part.home, parts, relations), relations)
      : groupPart(part, relations, ungrouped);
  const [only, second] = parts;
  return only && !second && only.label === undefined ? groupOf(only) : stitch(parts, groupOf, ungrouped);
}

/** `items` start with the grouping's keys. */
export function select(
  items: readonly string[],
  { from, keys, hiddenKeys }: Omit<Grouping, 'value'>,
): string[] {
  const groups = hiddenKeys ? [...keys.map((_, index) => String(index + 1)), ...hiddenKeys] : [];
  return [
    'SELECT',
    ...items.map((item, index) => `  ${item}${index < items.length - 1 ? ',' : ''}`),
    ...from,
    ...(groups.length > 0 ? [`GROUP BY ${groups.join(', ')}`] : []),
  ];
}

function groupPart(part: Part, relations: Relations, ungrouped: boolean, lastJoin?: string): Grouping {
  const { home, steps, values } = part;
  const repeats = fansOut(steps);
  const dedupes = repeats && values.some(({ aggregate }) => !ignoresRepeats(aggregate));
  const byRow = ungrouped && (repeats || values.length > 0);
  const from = joinedRows(part, relations, dedupes || byRow, lastJoin);
  const keys = part.keys.map(({ sql }) => sql);
  const grain = relations.grainOf(home);
  if (dedupes) return onceEach(part, { from, keys }, grain, ungrouped);
  const hiddenKeys = byRow ? grain.map(qualified) : ungrouped ? undefined : [];
  return {
    from,
    keys,
    hiddenKeys,
    value: ({ aggregate }) => part.rolledUp?.value(aggregate) ?? printAggregate(aggregate),
  };
}

function joinedRows(
  {
    home,
    steps,
    conditions,
    columns,
    rolledUp,
  }: Pick<Part, 'home' | 'steps' | 'conditions' | 'columns' | 'rolledUp'>,
  relations: Relations,
  byGrain: boolean,
  lastJoin?: string,
): string[] {
  const aliased = (relation: string, name: string): string =>
    `${relations.withProxies(relation, name, columns)} AS ${identifier(name)}`;
  const rows = (): string => (byGrain ? relations.byGrain(home) : relations.table(home));
  const root = `FROM ${aliased(rolledUp ? relations.rollup(home, rolledUp.rollup) : rows(), home.name)}`;
  const joins = steps.map((step) => ({ ...step, ...relations.reachedBy(step) }));
  const tests = [...conditions.map(({ sql }) => sql), ...joins.flatMap(({ check }) => check ?? [])];
  return [
    root,
    ...joins.map(({ relation, to, join }) => `LEFT JOIN ${aliased(relation, to)} ON ${relations.on(join)}`),
    ...(lastJoin ? [lastJoin] : []),
    ...tests.map((test, index) => `${index === 0 ? 'WHERE' : '  AND'} ${test}`),
  ];
}

/** The rows of every part decide the periods, so that a running total goes on wherever another measure does. */
function periodsOf(
  series: Series,
  home: SemanticModel,
  parts: readonly Part[],
  relations: Relations,
): string {
  const scans = parts.map((part) => {
    const { sql, columns } = series.sliceFor(part.metric);
    const steps = stepsTo(part.steps, columns);
    const from = joinedRows({ home: part.home, steps, conditions: [], columns }, relations, false);
    return `  SELECT DISTINCT ${sql} AS slice ${from.join('\n  ')}`;
  });
  const slices = relations.named('slices', home, [...new Set(scans)].join('\n  UNION\n'));
  return relations.periods(home, series.periods(slices));
}

/** Each row joins every period whose window holds it. Where the aggregates allow, a slice's totals do instead. */
function groupWindows(part: Part, { position }: Series, periods: string, relations: Relations): Grouping {
  const joinOn = (slice: string | undefined): string =>
    `JOIN ${periods} AS ldk_periods ON ldk_periods.slice = ${slice}`;
  const { values } = part;
  if (fansOut(part.steps) || values.some(({ aggregate }) => !merged(aggregate, ''))) {
    const keys = part.keys.map((key, index) =>
      index === position ? { ...key, sql: 'ldk_periods.period' } : key,
    );
    return groupPart({ ...part, keys }, relations, false, joinOn(part.keys[position]?.sql));
  }
  const bySlice = groupPart(part, relations, false);
  const keys = bySlice.keys.map((_, index) => `key_${index + 1}`);
  const slot = (value: Value): string => `slice_${values.map(valueKey).indexOf(valueKey(value)) + 1}`;
  const items = [
    ...bySlice.keys.map((key, index) => `${key} AS ${keys[index]}`),
    ...values.map((value) => `${bySlice.value(value)} AS ${slot(value)}`),
  ];
  return {
    from: [...subquery(select(items, bySlice)), joinOn(keys[position])],
    keys: keys.with(position, 'ldk_periods.period'),
    hiddenKeys: [],
    value: (value) => merged(value.aggregate, slot(value)) as string,
  };
}

/** The joins repeat rows, so each is first reduced to one copy for each group that it belongs to. */
function onceEach(
  { values }: Part,
  { from, keys }: Pick<Grouping, 'from' | 'keys'>,
  grain: readonly ColumnReference[],
  ungrouped: boolean,
): Grouping {
  const alias = ({ model, column }: ColumnReference): string => identifier(`${model}__${column}`);
  const carried = [...grain, ...values.flatMap(({ aggregate }) => valuesOf(aggregate))];
  const row = [
    ...keys.map((key, index) => `${key} AS key_${index + 1}`),
    ...new Set(carried.map((column) => `${qualified(column)} AS ${alias(column)}`)),
  ];
  const filters = [...new Set(values.flatMap(({ aggregate }) => printFilters(aggregate) ?? []))];
  const flags = filters.map((filter, index) => `bool_or(${filter}) AS filter_${index + 1}`);
  return {
    from: subquery(select([...row, ...flags], { from, keys: row, hiddenKeys: [] })),
    keys: keys.map((_, index) => `key_${index + 1}`),
    hiddenKeys: ungrouped ? grain.map(alias) : [],
    value({ aggregate }) {
      const filter = printFilters(aggregate);
      return printAggregate(aggregate, alias, filter && `filter_${filters.indexOf(filter) + 1}`);
    },
  };
}

/** The parts' results, stacked and grouped again. Unlike a join, that matches NULL with NULL and loses no group. */
function stitch(parts: readonly Part[], groupOf: (part: Part) => Grouping, ungrouped: boolean): Grouping {
  const slots = [...new Set(parts.flatMap(({ values }) => values.map(valueKey)))];
  let keys: string[] = [];
  let rowKeys: string[] = [];
  const branches = parts.map((part) => {
    const grouping = groupOf(part);
    const own = new Map(part.values.map((value) => [valueKey(value), grouping.value(value)]));
    const shown = [...grouping.keys, ...(part.label === undefined ? [] : [quoteString(part.label)])];
    const hidden = grouping.hiddenKeys ?? [];
    keys = shown.map((_, index) => `key_${index + 1}`);
    rowKeys = hidden.map((_, index) => `row_${index + 1}`);
    const items = [
      ...shown.map((key, index) => `${key} AS ${keys[index]}`),
      ...hidden.map((key, index) => `${key} AS ${rowKeys[index]}`),
      ...slots.map((slot, index) => `${own.get(slot) ?? 'NULL'} AS value_${index + 1}`),
    ];
    return select(items, grouping);
  });
  return {
    from: subquery(branches.flatMap((lines, index) => (index > 0 ? ['UNION ALL', ...lines] : lines))),
    keys,
    hiddenKeys: ungrouped && rowKeys.length === 0 ? undefined : rowKeys,
    value(value) {
      const found = `arbitrary(value_${slots.indexOf(valueKey(value)) + 1})`;
      return COUNTING.includes(value.aggregate.function) ? `coalesce(${found}, 0)` : found;
    },
  };
}

function subquery(lines: readonly string[]): string[] {
  return ['FROM (', ...lines.map((line) => `  ${line}`), ')'];
}
