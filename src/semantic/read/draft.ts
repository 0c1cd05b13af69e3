import type { Place } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type {
  CustomGranularity,
  Granularity,
  Join,
  MeasureKind,
  Meta,
  Named,
  RollingWindow,
} from '../layer.ts';
import type { Filter } from '../query.ts';

/** What the files say, before any name in them is looked up. Plain JSON, so state can store it. */
export interface Drafts {
  readonly models: readonly ModelDraft[];
  readonly metrics: readonly MetricDraft[];
}

export const NO_DRAFTS: Drafts = { models: [], metrics: [] };

/** A name as the user wrote it. */
export interface Mention {
  readonly name: string;
  readonly place: Place;
}

export interface ModelDraft extends Named {
  /** Its name is a model's key. */
  readonly dependsOn: Mention;
  readonly dimensions: readonly DimensionDraft[];
  /** Set where every column is a dimension, but for these. */
  readonly everyColumnBut?: readonly Mention[] | undefined;
  readonly measures: readonly MeasureDraft[];
  readonly segments: readonly SegmentDraft[];
  readonly joins: readonly JoinDraft[];
  readonly policies: readonly PolicyDraft[];
  readonly incomplete?: boolean | undefined;
  readonly rollups?: readonly RollupDraft[] | undefined;
}

export interface DimensionDraft extends Named {
  readonly public: boolean;
  readonly mask?: SqlTemplate | undefined;
  /** The `model.measure` of a proxy dimension. */
  readonly proxy?: Mention | undefined;
  readonly granularities: readonly CustomGranularity[];
}

export interface MeasureDraft extends Named {
  readonly public: boolean;
  readonly kind: MeasureKind;
  readonly expression?: SqlTemplate | undefined;
  readonly filters: readonly SqlTemplate[];
  readonly window?: RollingWindow | undefined;
}

export interface SegmentDraft extends Named {
  readonly public: boolean;
  readonly expression: SqlTemplate;
}

export interface JoinDraft extends Named {
  readonly type: Join['type'];
  readonly expression: SqlTemplate;
}

export interface PolicyDraft extends Named {
  readonly masked: readonly Mention[];
  readonly filters: readonly Filter[];
}

export interface RollupDraft extends Named {
  readonly measures: readonly Mention[];
  readonly dimensions: readonly Mention[];
  readonly segments: readonly Mention[];
  readonly time?: Mention | undefined;
  readonly granularity?: Granularity | undefined;
  /** The two rollups that it joins, if it has no table of its own. */
  readonly joined: readonly Mention[];
}

export interface MetricDraft extends Named {
  readonly measure: Mention;
  readonly ts?: Mention | undefined;
  readonly granularity?: Mention | undefined;
  readonly dimensions: readonly { readonly name: string; readonly ref: Mention; readonly meta: Meta }[];
  readonly segments: readonly Mention[];
  /** Whether joins may be followed only from the model that declares them. */
  readonly directed: boolean;
}
