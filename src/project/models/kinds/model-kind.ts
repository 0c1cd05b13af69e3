import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import type { Column } from '../../../core/sql/names.ts';
import type { Config } from '../../config/config.ts';
import type { Properties } from '../header/properties.ts';
import type { Value } from '../header/value.ts';
import type { Model } from '../model.ts';
import type { Batch, Write } from '../write/batch.ts';
import type { SeedKind } from './seed.ts';

/** All that ldk knows of one kind. `K` is what a model holds of it, and what state stores as JSON. */
export interface ModelKind<K extends { readonly name: string }> {
  readonly name: K['name'];
  readonly alias?: string;
  /** What `kind NAME (…)` may hold. */
  readonly options: readonly string[];
  read(options: Properties, owner: Value, config: Config): K;
  /** Refuses a model whose other properties do not suit the kind. */
  check?(model: Model, properties: Properties): void;
  rules(kind: K): KindRules;
}

/** Pure descriptions, which the engine carries out. */
export interface KindRules {
  readonly columns: ColumnRules;
  readonly schedule: ScheduleRules;
  readonly write: WriteRules;
  readonly history: HistoryRules;
}

export interface ColumnRules {
  /** The query's columns that its options name, by option. */
  readonly named?: Readonly<Record<string, string>>;
  /** The same, for options that take expressions too. */
  readonly expressions?: Readonly<Record<string, readonly SqlTemplate[]>>;
  /** The other SQL among its options. */
  readonly clauses?: readonly SqlTemplate[];
  /** Those that the write fills, and not the query. */
  readonly added?: readonly Column[];
}

export interface ScheduleRules {
  /** Whether its SQL may use `@start_*` and `@end_*`. */
  readonly hasWindow: boolean;
  /** Which time falls due: none, all that it lacks, or only what follows the latest that it holds. */
  readonly due: 'never' | 'missing' | 'later';
  /** Whether a window replaces just its own rows, so that windows may be split, and loaded in any order. */
  readonly hasIndependentWindows: boolean;
  /** Whether the windows after a gap must be written again once it is filled. */
  readonly reloadsAfterGap: boolean;
}

/** Where its rows come from: its query inside each reader's, a view, a file, or batches of its query. */
export type WriteRules =
  | { readonly type: 'subquery' | 'view' }
  | { readonly type: 'file'; readonly seed: SeedKind }
  | {
      readonly type: 'batches';
      readonly forBatch: (batch: Batch) => Write;
      /** Whether each batch writes every row of the table. */
      readonly replacesTable: boolean;
      /** Whether `Write.preview` is always given. If not, audits need a copy of the table. */
      readonly hasPreview: boolean;
    };

export interface HistoryRules {
  /** Whether its table may hold rows that the source can no longer give back. */
  readonly isKept: boolean;
  /** Whether loading its time again would lose such rows. */
  readonly isLostOnReload: boolean;
  /** Whether its table is the sum of its batches, so that a restatement starts again from an empty one. */
  readonly isCumulative: boolean;
  /** Whether a batch may add to the rows that it matches, so that a second load of it would count twice. */
  readonly accumulates: boolean;
  /** How a batch finds the rows that it replaces, where an edit can change that. */
  readonly key: readonly SqlTemplate[] | 'partition';
  /** Kept rows carry over an edit only while this stays the same. */
  readonly rowMeaning: string;
}

/** For a kind that is evaluated whole. */
export const NO_WINDOWS: ScheduleRules = {
  hasWindow: false,
  due: 'missing',
  hasIndependentWindows: false,
  reloadsAfterGap: false,
};

export const NO_HISTORY: HistoryRules = {
  isKept: false,
  isLostOnReload: false,
  isCumulative: false,
  accumulates: false,
  key: [],
  rowMeaning: '',
};
