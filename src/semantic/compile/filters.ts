import { UserError } from '../../core/errors.ts';
import { columnsIn, printExpression, printFilters, qualified } from '../formulas.ts';
import {
  type ColumnReference,
  type Dimension,
  findNamed,
  isTimeType,
  type Metric,
  type Segment,
  type SemanticLayer,
} from '../layer.ts';
import type { Filter, MemberFilter } from '../query.ts';
import { type Bounds, cutsNoPeriod, filterBounds, narrowest } from './bounds.ts';
import { combine, condition, requireTime } from './conditions.ts';
import { type Found, lookUp } from './lookup.ts';
import type { Clock } from './moments.ts';
import { bucket, divides, inZone, type Typed } from './times.ts';

/** SQL over one row of each model whose columns it reads. */
export interface RowSql extends Typed {
  readonly columns: readonly ColumnUse[];
}

export interface ColumnUse extends ColumnReference {
  /** Of a time: whether the SQL gives the same for the start of its period in UTC, so that a rollup will do. */
  readonly survives?: (granularity: string) => boolean;
}

/** Where a query's names are read. `metric` is that of the measures that the rows are for. */
export interface View {
  readonly layer: SemanticLayer;
  readonly clock: Clock;
  readonly metric?: Metric | undefined;
  /** Every metric whose measure the query uses. */
  readonly measured: readonly Metric[];
}

/** Filters on rows apply before measures are computed, and filters on measures after. */
export function splitFilters(
  layer: SemanticLayer,
  filters: readonly Filter[],
): { rows: Filter[]; groups: Filter[] } {
  const conjuncts = (filter: Filter): Filter[] =>
    'and' in filter ? filter.and.flatMap(conjuncts) : [filter];
  const split = { rows: [] as Filter[], groups: [] as Filter[] };
  for (const filter of filters.flatMap(conjuncts)) {
    const leaves = leavesOf(filter);
    const onMeasures = leaves.filter(
      ({ member, operator }) => operator !== 'measureFilter' && filtered(layer, member).role === 'measure',
    );
    if (onMeasures.length > 0 && onMeasures.length < leaves.length) {
      throw new UserError(`One \`or\` holds both the measure ${onMeasures[0]?.member} and a dimension.`, {
        code: 'semantic-query',
        fix: 'Filter them separately: a dimension chooses rows, and a measure chooses among the results.',
      });
    }
    split[onMeasures.length > 0 ? 'groups' : 'rows'].push(filter);
  }
  return split;
}

export function leavesOf(filter: Filter): MemberFilter[] {
  return 'member' in filter ? [filter] : ('and' in filter ? filter.and : filter.or).flatMap(leavesOf);
}

export function printFilter(filter: Filter, leaf: (each: MemberFilter) => string): string {
  if ('member' in filter) return leaf(filter);
  const [parts, operator] = 'and' in filter ? ([filter.and, 'AND'] as const) : ([filter.or, 'OR'] as const);
  return combine(
    parts.map((part) => printFilter(part, leaf)),
    operator,
  );
}

export function rowFilter(filter: Filter, view: View): RowSql {
  const columns: ColumnUse[] = [];
  const sql = printFilter(filter, (leaf) => {
    const tested = rowTest(leaf, view);
    columns.push(...tested.columns);
    return tested.sql;
  });
  return { sql, type: 'boolean', columns };
}

export function segmentSql({ condition: written }: Pick<Segment, 'condition'>): RowSql {
  return { sql: `(${printExpression(written)})`, type: 'boolean', columns: columnsIn(written) };
}

/** A dimension as a result shows it. */
export function dimensionSql(found: Found<'dimension'>, view: View): RowSql {
  const column = columnSql(found, view);
  const { zone } = view.clock;
  if (found.granularity === undefined) return { ...column, ...inZone(column, zone) };
  requireTime(column, found.name);
  const { member } = seenFrom(found, view);
  const custom = findNamed(member.granularities, found.granularity);
  const unit = custom
    ? custom.shiftSeconds === 0
      ? custom.unit
      : 'second'
    : found.granularity.toLowerCase();
  return {
    ...surviving(column, zone, (granularity) => divides(granularity, unit)),
    ...bucket(column, member, found.granularity, zone),
  };
}

/** `column`, for SQL that tests only whether it is within the bounds. */
export function withinBounds(column: RowSql, bounds: Bounds | undefined, zone: string): RowSql {
  if (!bounds) return column;
  return surviving(column, zone, (granularity) => cutsNoPeriod(narrowest([bounds], column), granularity));
}

/** Periods in another zone are not those of UTC, and a computed time may have been moved. */
function surviving(time: RowSql, zone: string, survives: NonNullable<ColumnUse['survives']>): RowSql {
  const [only] = time.columns;
  const isPlain = only && time.sql === qualified(only) && (zone === 'UTC' || time.type === 'date');
  return isPlain ? { ...time, columns: [{ ...only, survives }] } : time;
}

/** A dimension as its table holds it. */
export function columnSql(found: Found<'dimension'>, view: View): RowSql {
  const { model, member } = seenFrom(found, view);
  if (member.computed) return computedSql(member.computed, member.type, view);
  const reference = { model: model.name, column: member.column };
  return { sql: qualified(reference), type: member.type, columns: [reference] };
}

function computedSql(computed: NonNullable<Dimension['computed']>, type: string, view: View): RowSql {
  const parts = computed.map((part) => {
    if (typeof part === 'string') return { sql: part, columns: [] };
    const found = lookUp(view.layer, part.member, 'dimension', 'segment');
    return found.role === 'segment' ? segmentSql(found.member) : columnSql(found, view);
  });
  return {
    sql: `(${parts.map(({ sql }) => sql).join('')})`,
    type,
    columns: parts.flatMap(({ columns }) => columns),
  };
}

/** Among metrics that are measured side by side, the `ts` of one stands for the time of each. */
function seenFrom(found: Found<'dimension'>, { layer, metric, measured }: View): Found<'dimension'> {
  if (!metric || !measured.some(({ name }) => found.name === `${name}.ts`)) return found;
  return { ...lookUp(layer, `${metric.name}.ts`, 'dimension'), granularity: found.granularity };
}

function filtered(layer: SemanticLayer, member: string): Found {
  return lookUp(layer, member, 'dimension', 'measure', 'segment');
}

function rowTest(filter: MemberFilter, view: View): RowSql {
  if (filter.operator === 'measureFilter') return measureFilter(lookUp(view.layer, filter.member, 'measure'));
  const found = lookUp(view.layer, filter.member, 'dimension', 'segment');
  if (found.role === 'dimension' && found.granularity !== undefined) {
    const start = dimensionSql(found, view);
    return { ...start, sql: condition({ ...start, isWallClock: true }, filter, view.clock) };
  }
  const value = found.role === 'segment' ? segmentSql(found.member) : columnSql(found, view);
  const sql = condition(value, filter, view.clock);
  const bounds = isTimeType(value.type) ? filterBounds(filter, view.clock) : undefined;
  return { ...withinBounds(value, bounds, view.clock.zone), sql };
}

/** The rows that a measure's own filters let through. */
function measureFilter({ name, member: { formula } }: Found<'measure'>): RowSql {
  const [only] = formula;
  if (typeof only === 'object' && 'filters' in only && only.filters.length > 0)
    return { sql: `(${printFilters(only)})`, type: 'boolean', columns: columnsIn(...only.filters) };
  throw new UserError(`${name} has no filters for measureFilter to apply.`, {
    code: 'semantic-query',
    fix: 'Remove this filter.',
  });
}
