import { UserError } from '../../core/errors.ts';
import { type Column, quoteColumns, tableKey } from '../../core/sql/names.ts';
import type { Uploads } from '../../core/uploads.ts';
import type { Batch } from './batches.ts';
import type { Field, FieldChoice } from './fields.ts';
import { ingestFields } from './ingest-fields.ts';
import { type Input, withInput } from './input.ts';
import { matchNames } from './match-names.ts';
import { withNotations } from './notation/with-notations.ts';
import { checkSettings } from './read-settings.ts';
import type { Source } from './source.ts';
import { type Staged, withStagedRows } from './staging/stage-rows.ts';
import { appendOnce, type Resolution } from './write/append-once.ts';
import { findColumn, POSITION, refuseRepeatedKeys } from './write/keys.ts';
import { RowsDigest } from './write/rows-digest.ts';
import { openTargetTable, type TargetRequest, type TargetTable, withSchema } from './write/target-table.ts';
import type { Mode } from './write/write.ts';
import { refuseUnsafeMode, writeRows } from './write/write-rows.ts';

interface IngestRequest extends TargetRequest, Resolution {
  readonly source: Input;
  /** `append` by default. In any mode, a table that does not exist is created. */
  readonly mode?: Mode | undefined;
  /** The columns that tell rows apart, for `upsert`. */
  readonly key?: readonly string[] | undefined;
  /** Trino's types for columns of a new table, by name. The others are inferred. */
  readonly types?: Readonly<Record<string, string>> | undefined;
  /** From `warehouseUploads`, for the local cluster. Without it the rows travel as SQL, which is slower. */
  readonly uploads?: Uploads | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly onProgress?: ((progress: IngestProgress) => void) | undefined;
}

export interface IngestProgress {
  /** Only a new table, JSON and objects need `reading`, which finds the columns. */
  readonly phase: 'reading' | 'loading' | 'committing';
  readonly rows: number;
  /** How much of the source this phase has been through, from 0 to 1. */
  readonly share: number;
}

export interface IngestResult {
  readonly table: string;
  readonly mode: Mode;
  readonly created: boolean;
  readonly rows: number;
  /** An interrupted append had committed these rows, so this one added none. */
  readonly alreadyLoaded: boolean;
  /** Those that the source filled, with the table's types. */
  readonly columns: readonly Column[];
  /** The table's other columns. */
  readonly absentColumns: readonly string[];
  readonly warnings: readonly string[];
}

const MODES: readonly Mode[] = ['append', 'replace', 'upsert'];
const ALREADY_APPENDED =
  'An interrupted load had already committed these rows, so they were not added again. Repeat the command to add them twice.';

/** Puts all of the source's rows into the table in one commit, or none of them. */
export async function ingest(request: IngestRequest): Promise<IngestResult> {
  const { source, mode = 'append', key = [], signal } = request;
  checkMode(mode, key);
  checkSettings(source.csv ?? {});
  const session = { ...request, trino: request.trino.withSession(signal ? { signal } : {}) };
  const target = await openTargetTable(session);
  refuseUnsafeMode(target, mode);
  return withInput(source, signal, (opened) => load({ ...session, mode, key }, target, opened));
}

export function checkMode(mode: Mode, key: readonly string[]): void {
  const usage = (message: string, fix: string): UserError =>
    new UserError(message, { code: 'usage', fix, exitCode: 2 });
  if (!MODES.includes(mode)) throw usage(`There is no mode "${mode}".`, `Use one of ${MODES.join(', ')}.`);
  if (mode === 'upsert' && key.length === 0)
    throw usage('An upsert needs a key.', 'Name the columns that tell rows apart, as in: --key id');
  if (mode !== 'upsert' && key.length > 0)
    throw usage(`A key has no use in the mode ${mode}.`, 'Remove the key, or use --mode upsert.');
}

type Load = IngestRequest & { readonly mode: Mode; readonly key: readonly string[] };

async function load(request: Load, target: TargetTable, source: Source): Promise<IngestResult> {
  const { types = {}, onProgress } = request;
  const settings = request.source.csv ?? {};
  if (request.mode === 'upsert') refuseGaps(source);
  const declared = Object.entries(types).map(([name, type]) => ({ name, type }));
  const { fields, warnings } = await ingestFields(source, target, declared, settings, (share) =>
    onProgress?.({ phase: 'reading', rows: 0, share }),
  );
  return withSchema(request.trino, target, () =>
    withNotations(source, fields, settings, (rows, settled) =>
      stageAndCommit(request, target, rows, { fields: settled, warnings }),
    ),
  );
}

async function stageAndCommit(
  request: Load,
  target: TargetTable,
  source: Source,
  choice: FieldChoice,
): Promise<IngestResult> {
  const { trino, mode, uploads, onProgress } = request;
  const columns = choice.fields.map(({ name, type }) => ({ name, type }));
  const names = columns.map(({ name }) => name);
  const keyIndexes = matchNames(request.key, names, source.header);
  const key = request.key.map(
    (name, at) => names[keyIndexes[at] ?? -1] ?? findColumn(name, names, source.header.file, 'the key'),
  );
  const fields = key.length > 0 ? withKey(choice.fields, key) : choice.fields;
  const digest = new RowsDigest(columns);
  const commit = async (staged: Staged): Promise<IngestResult> => {
    onProgress?.({ phase: 'committing', rows: staged.rows, share: 1 });
    if (key.length > 0) {
      const counts = source.hasLines ? 'lines' : 'rows';
      await refuseRepeatedKeys(staged.trino, {
        source: source.header.file,
        select: staged.select,
        key,
        counts,
        locate: source.locate,
      });
    }
    const write = { mode, columns, key, select: `SELECT ${quoteColumns(columns)} FROM (${staged.select})` };
    const outcome = await (mode === 'append'
      ? appendOnce(staged.trino, target, write, digest.value(), request)
      : writeRows(staged.trino, target, write));
    // Whatever those added is gone.
    if (mode === 'replace')
      for (const { note } of target.interrupted) if (note.append) target.journal.forget(note);
    return {
      table: tableKey(target.name),
      mode,
      created: !target.columns,
      rows: staged.rows,
      alreadyLoaded: outcome === 'found',
      columns,
      absentColumns: (target.columns ?? []).map(({ name }) => name).filter((name) => !names.includes(name)),
      warnings:
        outcome === 'found' ? [ALREADY_APPENDED] : [...choice.warnings, ...(source.warnings?.() ?? [])],
    };
  };
  const onBatch = mode === 'append' ? (batch: Batch): void => digest.add(batch) : undefined;
  const onRows = (rows: number, share: number): void => onProgress?.({ phase: 'loading', rows, share });
  return withStagedRows({ trino, beside: target.name, source, fields, uploads, onBatch, onRows }, commit);
}

/** One statement updates the same columns in every row. */
function refuseGaps({ gaps = [] }: Source): void {
  if (gaps.length === 0) return;
  throw new UserError(
    `${gaps[0]}, so an upsert of these files together would erase what the table has there.`,
    {
      code: 'columns',
      fix: 'Give the files the same columns, or upsert them one at a time.',
    },
  );
}

/** Each row needs its key, and brings its position, so that a repeated key can be placed. */
function withKey(fields: readonly Field[], key: readonly string[]): Field[] {
  return [
    ...fields.map((field) =>
      key.includes(field.name) ? { ...field, requiredBecause: 'it is the key' } : field,
    ),
    { name: POSITION, type: 'bigint', checkedAs: 'bigint', index: 'position' },
  ];
}
