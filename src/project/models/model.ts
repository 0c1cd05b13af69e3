import type { Place } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { VariableValue } from '../../core/sql/macro-context.ts';
import type { Column, TableName } from '../../core/sql/names.ts';
import type { Kind } from './kinds/model-kinds.ts';
import type { PythonFunction, Signals } from './python-code.ts';

/** No model may be in a schema that starts so: those hold the tables behind the models' views. */
export const OWN_SCHEMA_PREFIX = 'ldk__';

/**
 * One model, complete in itself: defaults are applied and its audits are attached.
 * State stores it as JSON, so a change to this shape needs a state migration.
 */
export interface Model {
  /** `tableKey(name)`. */
  readonly key: string;
  readonly name: TableName;
  readonly place: Place;
  readonly kind: Kind;
  /** Absent for seeds and Python models. */
  readonly query?: SqlTemplate;
  readonly python?: PythonFunction | undefined;
  readonly signals?: Signals | undefined;
  readonly scope: MacroScope;
  readonly preStatements: readonly SqlTemplate[];
  readonly postStatements: readonly SqlTemplate[];
  readonly onVirtualUpdate: readonly SqlTemplate[];
  /** Keys of the other models and the source tables that it reads or names in `depends_on`, sorted. */
  readonly reads: readonly string[];
  readonly readsItself: boolean;
  readonly schedule: Schedule;
  readonly columns?: readonly Column[];
  /** As written: the engine adds the time column. */
  readonly partitionedBy: readonly PartitionField[];
  /** Values are rendered SQL. `storage_format` is here as `format`. Use both through `withSecrets`. */
  readonly physicalProperties: Readonly<Record<string, string>>;
  readonly sessionProperties: Readonly<Record<string, string>>;
  readonly audits: readonly AuditUse[];
  readonly description?: string;
  readonly columnDescriptions: Readonly<Record<string, string>>;
  /** Each entry is one key, of one or more columns. */
  readonly grains: readonly (readonly string[])[];
  readonly profiles: readonly string[];
  readonly tags: readonly string[];
  readonly owner?: string;
  readonly stamp?: string;
  readonly ignoredRules: readonly string[];
  readonly grants?: Grants | undefined;
  /** Set if ldk wrote it for a semantic model, and no model file has it. */
  readonly isRollup?: boolean | undefined;
}

export interface Grants {
  readonly list: readonly Grant[];
  /** On the model's view, on the table behind it, or on both. */
  readonly layer: 'virtual' | 'physical' | 'all';
}

export interface Grant {
  readonly privilege: string;
  readonly type: 'USER' | 'ROLE';
  /** In lower case. */
  readonly grantee: string;
}

export interface CsvSettings {
  readonly delimiter?: string;
  readonly quoteChar?: string;
  readonly escapeChar?: string;
  readonly doubleQuote?: boolean;
  readonly skipInitialSpace?: boolean;
  readonly encoding?: string;
  readonly naValues?: readonly string[];
  readonly keepDefaultNa?: boolean;
  /** From 1. */
  readonly headerLine?: number;
  /** How many rows under the header, and at the end, are no data. With 0, those that look like none are data too. */
  readonly skipFirst?: number;
  readonly skipLast?: number;
  readonly dateOrder?: 'dmy' | 'mdy';
  readonly decimalMark?: '.' | ',';
  /** Of a workbook. */
  readonly sheet?: string;
}

export type IntervalUnit = 'year' | 'month' | 'day' | 'hour' | 'half_hour' | 'quarter_hour' | 'five_minute';

export interface Schedule {
  readonly cron: string;
  readonly cronTimeZone: string;
  /** As declared, or derived from the cron. */
  readonly unit: IntervalUnit;
  /** As written, since it may be relative: read it with `parseTime`. */
  readonly start?: string;
  readonly end?: string;
  readonly allowPartials: boolean;
}

export interface PartitionField {
  readonly column: string;
  readonly transform: 'identity' | 'year' | 'month' | 'day' | 'hour' | 'bucket' | 'truncate';
  /** The count of buckets, or the width to truncate to. */
  readonly size?: number;
}

/** What a file's macros can read, apart from the moment. */
export interface MacroScope {
  readonly definitions: readonly SqlTemplate[];
  readonly bindings: Readonly<Record<string, SqlTemplate>>;
  /** Only those that the file uses. */
  readonly variables: Readonly<Record<string, StoredVariable>>;
  /** The columns of the tables that it reads, by key. Only where SQL is written from them, as by `* EXCEPT`. */
  readonly columns?: Readonly<Record<string, readonly string[]>>;
}

/** A value that came from the environment may be a secret, so only its digest is kept, and in state with a salt. */
export type StoredVariable = { readonly value: VariableValue } | SecretVariable;

export interface SecretVariable {
  readonly digest: string;
  readonly salt?: string | undefined;
}

export interface AuditUse {
  readonly name: string;
  readonly place: Place;
  readonly blocking: boolean;
  /** With a custom audit's defaults filled in, and without `blocking`. */
  readonly arguments: Readonly<Record<string, SqlTemplate>>;
  /** Absent for a built-in audit. */
  readonly custom?: AuditQuery;
}

export interface AuditQuery {
  readonly query: SqlTemplate;
  readonly scope: MacroScope;
  /** Keys of the tables that it reads besides `@this_model`. */
  readonly reads: readonly string[];
}

export interface StandaloneAudit extends AuditQuery {
  readonly name: string;
  /** Without one, it runs after the models that it reads. */
  readonly schedule?: Schedule | undefined;
  readonly place: Place;
  readonly arguments: Readonly<Record<string, SqlTemplate>>;
}

/** A source table that the project declares and does not build. */
export interface ExternalModel {
  readonly key: string;
  readonly name: TableName;
  readonly place: Place;
  /** Empty when none are declared. */
  readonly columns: readonly Column[];
  readonly description?: string;
  readonly audits: readonly AuditUse[];
}
