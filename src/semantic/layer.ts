import type { Place } from '../core/errors.ts';
import type { TableName } from '../core/sql/names.ts';
import type { Filter } from './query.ts';

/** The semantic models and metrics, checked against real columns. Plain JSON, so state can store it. */
export interface SemanticLayer {
  readonly models: readonly SemanticModel[];
  readonly metrics: readonly Metric[];
  /** The group whose policies its queries follow. Empty if `after_authorize` gave none. State holds none. */
  readonly viewer?: string | undefined;
}

export const EMPTY_LAYER: SemanticLayer = { models: [], metrics: [] };

/** What describes a thing to people and agents. It never changes a number. */
export interface Meta {
  readonly description?: string | undefined;
  readonly owner?: string | undefined;
  readonly tags?: readonly string[] | undefined;
  readonly terms?: readonly string[] | undefined;
  readonly format?: string | undefined;
  readonly aiContext?: unknown;
  readonly behavior?: unknown;
}

export interface Named {
  readonly name: string;
  readonly meta: Meta;
  readonly place: Place;
}

export interface SemanticModel extends Named {
  /** The key of the model that it wraps. */
  readonly dependsOn: string;
  /** Where queries find its rows. */
  readonly table: TableName;
  /** The columns that together identify a row. */
  readonly grain: readonly string[];
  /** In a published layer whose keys have been scanned in today's rows, one for each key that repeats. */
  readonly keyWarnings?: readonly string[] | undefined;
  readonly dimensions: readonly Dimension[];
  readonly measures: readonly Measure[];
  readonly segments: readonly Segment[];
  readonly joins: readonly Join[];
  /** With any, only their groups may read it. */
  readonly policies: readonly Policy[];
  /** Set if an older ldk applied it, and left out its policies. */
  readonly incomplete?: boolean | undefined;
  readonly rollups?: readonly Rollup[] | undefined;
}

/** What the group of this name sees of a model. */
export interface Policy extends Named {
  /** The columns whose dimensions show their `mask`. */
  readonly masked: readonly string[];
  /** They name the model's own dimensions and segments, without the model, and test unmasked values. */
  readonly filters: readonly Filter[];
}

/** A model's rows, aggregated beforehand. */
export interface Rollup extends Named {
  /** The columns that it groups by. They keep their names. */
  readonly dimensions: readonly string[];
  /** A further one, which holds the start of each period in UTC. */
  readonly time?: { readonly column: string; readonly granularity: Granularity } | undefined;
  /** It also groups by each condition's outcome. */
  readonly segments: readonly { readonly column: string; readonly condition: Expression }[];
  /** An average is kept as a sum and a count, whose columns start with `column`. `type` is the aggregate's. */
  readonly values: readonly {
    readonly column: string;
    readonly aggregate: Aggregate;
    readonly type: string;
  }[];
  /** The measures and segments that its file lists, and that no table could hold exactly. */
  readonly omitted: readonly string[];
  /** In a published layer, set if no load of ldk's has changed its model's rows since it was made. */
  readonly table?: TableName | undefined;
}

export interface Dimension extends Named {
  readonly public: boolean;
  readonly column: string;
  /** In Trino's spelling. */
  readonly type: string;
  /** What a policy may show in its place. */
  readonly mask?: Expression | undefined;
  /** Set if no table has its `column`, whose value is then this measure's for the row. */
  readonly proxy?: MeasureReference | undefined;
  readonly granularities: readonly CustomGranularity[];
  /** SQL over other members, which stands in for `column`. Semantic SQL adds such dimensions, and state holds none. */
  readonly computed?: readonly (string | { readonly member: string })[];
}

/** Periods of `length` units, counted from `origin`, and then moved by `shiftSeconds`. */
export interface CustomGranularity {
  readonly name: string;
  readonly unit: 'second' | 'minute' | 'hour' | 'day' | 'month';
  readonly length: number;
  /** Wall-clock time, as milliseconds since 1970. It is the start of a `unit`. */
  readonly origin: number;
  readonly shiftSeconds: number;
}

export const MEASURE_KINDS = [
  'count',
  'count_distinct',
  'count_distinct_approx',
  'sum',
  'avg',
  'min',
  'max',
  'number',
  'string',
  'time',
  'boolean',
] as const;

export type MeasureKind = (typeof MEASURE_KINDS)[number];

export interface Measure extends Named {
  readonly public: boolean;
  /** The `type` in its file. */
  readonly kind: MeasureKind;
  /** Of its value, in Trino's spelling. */
  readonly type: string;
  readonly formula: Formula;
}

/** SQL over one row of each model that it names. */
export type Expression = readonly (string | ColumnReference)[];

export interface ColumnReference {
  readonly model: string;
  readonly column: string;
}

/** SQL over aggregates and other measures. */
export type Formula = readonly (string | Aggregate | MeasureReference)[];

export interface MeasureReference {
  readonly model: string;
  readonly measure: string;
  /** For each aggregate of that measure. */
  readonly window?: RollingWindow | undefined;
}

/** The time from `trailing` before the start or the end of a period, until `leading` after it. */
export interface RollingWindow {
  readonly trailing: Duration | 'unbounded';
  readonly leading: Duration | 'unbounded';
  readonly offset: 'start' | 'end';
  /** Set if an older ldk applied it, and kept none of the above. */
  readonly incomplete?: boolean | undefined;
}

export interface Duration {
  readonly amount: number;
  readonly unit: 'minute' | 'hour' | 'day' | 'week' | 'month' | 'year';
}

/** One call of an aggregate function, over the rows of `model`. */
export interface Aggregate {
  readonly model: string;
  /** In lower case. */
  readonly function: string;
  readonly distinct: boolean;
  /** Empty for `count(*)`. */
  readonly arguments: Expression;
  /** What the user wrote after the brackets, such as `WITHIN GROUP (…)`. */
  readonly suffix: Expression;
  readonly filters: readonly Expression[];
  readonly window?: RollingWindow | undefined;
}

export interface Segment extends Named {
  readonly public: boolean;
  readonly condition: Expression;
}

export const JOIN_TYPES = ['one_to_one', 'one_to_many', 'many_to_one'] as const;

/** Its name is that of the model that it leads to. */
export interface Join extends Named {
  readonly type: (typeof JOIN_TYPES)[number];
  readonly condition: Expression;
  /** Set when the condition only equates columns: the declaring model's, and the target's. */
  readonly keys?: { readonly own: readonly string[]; readonly target: readonly string[] } | undefined;
}

/** Members are named as `model.member`. */
export interface Metric extends Named {
  readonly measure: string;
  readonly ts?: string | undefined;
  readonly granularity?: string | undefined;
  readonly dimensions: readonly { readonly name: string; readonly ref: string; readonly meta: Meta }[];
  /** They always apply. */
  readonly segments: readonly { readonly name: string; readonly ref: string }[];
}

export const GRANULARITIES = ['second', 'minute', 'hour', 'day', 'week', 'month', 'quarter', 'year'] as const;

export type Granularity = (typeof GRANULARITIES)[number];

export const FINER_THAN_A_DAY: readonly string[] = ['second', 'minute', 'hour'];

/** The standard ones, then the dimension's own. */
export function granularityNames(dimension: Pick<Dimension, 'granularities'> | undefined): string[] {
  return [...GRANULARITIES, ...(dimension?.granularities ?? []).map(({ name }) => name)];
}

/** The type of what Trino has not been asked about. An applied layer has none. */
export const UNTYPED = 'untyped';

export function isTimeType(type: string): boolean {
  return /^(date|timestamp)\b/.test(type);
}

/** Trino ignores the case of names, and so does the layer. */
export function findNamed<T extends { readonly name: string }>(
  items: readonly T[],
  name: string,
): T | undefined {
  const wanted = name.toLowerCase();
  return items.find((item) => item.name.toLowerCase() === wanted);
}
