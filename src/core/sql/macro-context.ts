import { type Place, UserError } from '../errors.ts';
import { didYouMean } from '../words.ts';
import type { ForeignSql, SqlTemplate } from './fragment.ts';
import type { TableName } from './names.ts';

/** Half-open, in milliseconds since the epoch, UTC. */
export interface Interval {
  readonly start: number;
  readonly end: number;
}

/** A value from `variables:` in config.yaml. */
export type VariableValue =
  null | boolean | number | string | readonly VariableValue[] | { readonly [key: string]: VariableValue };

export type RuntimeStage =
  'loading' | 'creating' | 'evaluating' | 'promoting' | 'auditing' | 'testing' | 'before_all' | 'after_all';

/** When and for what some SQL is rendered. */
export interface Moment {
  readonly stage: RuntimeStage;
  readonly executionTime: number;
  /** Without one, `@start_*` and `@end_*` are errors. */
  readonly window?: Interval | undefined;
  readonly thisModel?: TableName | undefined;
  /** The environment's name, for `@this_env`. */
  readonly environment?: string | undefined;
  /** The environment's views, which Python macros in `before_all` and `after_all` can list. */
  readonly views?: readonly TableName[] | undefined;
}

/** All that macros can read. Names are lower-case. */
export interface MacroContext extends Moment {
  readonly variables: Readonly<Record<string, VariableValue>>;
  /** Names bound to SQL: blueprint values and audit arguments. They beat `variables`. */
  readonly bindings: Readonly<Record<string, SqlTemplate>>;
  /** `@DEF(...)` statements, in order, which beat `bindings`. Then Jinja macros from macros/. */
  readonly definitions: readonly SqlTemplate[];
  /** Has SQLMesh render a template, to statements in Trino's dialect. */
  readonly translate?: (template: SqlTemplate, foreign: ForeignSql, context: MacroContext) => string[];
  /** Of a table, by the parts of its name, if they are known. */
  readonly columnsOf?: (parts: readonly string[]) => readonly string[] | undefined;
  /** Set while a model is first read, to find its parents. A plain `*` then stands for their columns. */
  readonly onUnknownColumns?: (() => void) | undefined;
}

/** For a `form` that is written from columns which are not known. It throws, unless they may yet be learnt. */
export function unknownColumns({ onUnknownColumns }: MacroContext, form: string, place: Place): undefined {
  if (onUnknownColumns) return void onUnknownColumns();
  throw new UserError(
    `${form} needs the name of every column that it reads, and the files do not give them.`,
    {
      code: 'columns',
      fix: 'Declare a source in external_models.yaml, give a seed or model `columns (…)`, or list the columns here.',
      place,
    },
  );
}

/** SQLMesh ignores a name that a star lacks, so a typo publishes the very column that was to be left out. */
export function requireColumn(name: string, columns: readonly string[], place: Place): void {
  if (columns.includes(name)) return;
  throw new UserError(`This star has no column ${name}.`, {
    code: 'columns',
    fix: didYouMean(name, columns).trim() || `Remove it, or name one of: ${columns.join(', ')}.`,
    place,
  });
}
