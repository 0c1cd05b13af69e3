import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { asUserError, UserError } from '../../core/errors.ts';
import { type LockRequest, withFileLock } from '../../core/lock.ts';
import { type Mask, maskSecrets } from '../../core/mask.ts';
import { readJson, writeJson } from '../../core/own-files.ts';
import type { Step } from '../../core/progress.ts';
import { type Conditions, conditionsOf, type Join } from '../../core/sql/lineage/conditions.ts';
import { type Column, tableKey } from '../../core/sql/names.ts';
import { queryOf } from '../../core/sql/select-scope.ts';
import { makeStateFolder } from '../../core/state-folder.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import { inspectDataFile } from '../../engine/load/data-file.ts';
import { type ParquetWriter, parquetWriter } from '../../engine/load/parquet/parquet-writer.ts';
import { withScratchFolder } from '../../engine/load/scratch-folder.ts';
import { MAX_COLUMNS } from '../../engine/load/source.ts';
import type { SampledTable } from '../../engine/sample/links.ts';
import { sampleTables } from '../../engine/sample/sample-tables.ts';
import { sampleQuery } from '../../project/models/reads.ts';
import type { Project } from '../../project/project.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import { chooseTables, type SkippedTable } from './choose-tables.ts';
import { type PulledFile, placeFiles } from './fixture-files.ts';
import { columnId, planMasks } from './masks.ts';
import { readFilters, sourceQuery } from './source-query.ts';
import { describeSources, pullSources } from './sources.ts';
import { pullWarnings } from './warnings.ts';

export const DEFAULT_LIMIT = 1_000;

export interface PullRequest extends Omit<LockRequest, 'command'> {
  /** To the gateway. A statement may be shown only through `mask`, since it holds the salt. */
  connect(mask: Mask): Trino;
  /** The project as it is read for the local cluster, and for the gateway. */
  readonly local: Project;
  readonly remote: Project;
  readonly tables: readonly string[];
  readonly limit: number | undefined;
  readonly where: readonly string[];
  readonly hash: readonly string[];
  readonly blank: readonly string[];
  readonly gitignore: boolean;
}

export interface PullReport {
  readonly tables: readonly {
    readonly table: string;
    readonly file: string;
    readonly rows: number;
    readonly hashed: readonly string[];
    readonly blanked: readonly string[];
  }[];
  readonly skipped: readonly SkippedTable[];
  readonly warnings: readonly string[];
}

type Draft = SampledTable & PulledFile & { rows: number };

/** Copies samples of the sources into fixtures: all of them, or none. It sends the gateway only queries. */
export async function pull(request: PullRequest): Promise<PullReport> {
  const folder = await makeStateFolder(request.local.root);
  return withFileLock(join(folder, 'pull.lock'), 'fixtures/', { ...request, command: 'pull' }, async () => {
    const salt = await projectSalt(join(folder, 'pull-salt.json'));
    return withScratchFolder((scratch) => pullInto(scratch, salt, request));
  });
}

/** It lasts, so that tables which are pulled on different days still join. */
async function projectSalt(path: string): Promise<string> {
  const known = await readJson<string>(path);
  const salt = known ?? randomBytes(16).toString('hex');
  if (!known) await writeJson(path, salt);
  return salt;
}

async function pullInto(scratch: string, salt: string, request: PullRequest): Promise<PullReport> {
  const { local, progress, limit } = request;
  const trino = request.connect(maskSecrets([{ text: salt, standIn: '***' }]));
  const settings = await loadSettings(local.root);
  const sources = pullSources(local, request.remote);
  const { chosen, skipped } = await chooseTables(local.config, settings, sources, request.tables);
  const filters = readFilters(request.where, chosen, sources);
  if (chosen.length === 0) return { tables: [], skipped, warnings: [] };
  const { columns, failures } = await progress.step('Read the columns', () =>
    describeSources(trino, sources),
  );
  refuseUnread(chosen.flatMap(({ key }) => failures.get(key) ?? []));
  refuseTooWide(chosen.flatMap(({ key }) => ((columns.get(key)?.length ?? 0) > MAX_COLUMNS ? key : [])));
  const { joins, unresolved } = modelConditions(local, columns);
  const [hash, blank] = [
    [...settings.pull.hash, ...request.hash],
    [...settings.pull.blank, ...request.blank],
  ];
  const masks = planMasks({ hash, blank, salt }, columns, joins);
  const blanks = new Map([...masks].filter(([, mask]) => mask === 'blank'));
  const drafts = chosen.map((source, index): Draft => {
    const { key, name } = source;
    return {
      key,
      query: sourceQuery(source, columns.get(key) ?? [], masks, filters.get(key) ?? []),
      counted: sourceQuery(source, columns.get(key) ?? [], blanks, filters.get(key) ?? []),
      isFiltered: filters.has(key),
      limit: limit ?? (filters.has(key) ? Number.POSITIVE_INFINITY : DEFAULT_LIMIT),
      path: `fixtures/${name.catalog}/${name.schema}/${name.table}.parquet`,
      scratch: join(scratch, `${index}.parquet`),
      rows: 0,
    };
  });
  await progress.step('Sample the sources', (step) =>
    writeDrafts({ ...request, trino, hidesValues: masks.size > 0 }, drafts, joins, step),
  );
  const warnings = pullWarnings(request, { pulled: chosen, columns, joins, masks, unresolved });
  request.signal.throwIfAborted();
  await placeFiles(local.root, drafts, request.gitignore);
  const tables = drafts.map(({ key, path, rows }) => {
    const masked = (columns.get(key) ?? [])
      .map(({ name }) => name)
      .filter((name) => masks.has(columnId(key, name)));
    const blanked = masked.filter((name) => masks.get(columnId(key, name)) === 'blank');
    return {
      table: key,
      file: path,
      rows,
      hashed: masked.filter((name) => !blanked.includes(name)),
      blanked,
    };
  });
  return { tables, skipped, warnings };
}

/** Trino's message may quote a clear value, as when a filter fails to cast one. */
function withoutValues(error: unknown): unknown {
  if (!(error instanceof QueryError)) return error;
  return new QueryError(
    'A query failed on the gateway. Its message may hold a hidden value, so it stays there.',
    error,
  );
}

function refuseUnread(messages: readonly string[]): void {
  if (messages.length === 0) return;
  throw new UserError(`The gateway cannot read ${count(messages.length, 'source')}, so nothing was pulled.`, {
    code: 'not-found',
    details: messages,
    fix: 'Correct the names, or name the tables to pull.',
  });
}

function refuseTooWide(keys: readonly string[]): void {
  if (keys.length === 0) return;
  throw new UserError(`A fixture holds at most ${count(MAX_COLUMNS, 'column')}, so nothing was pulled.`, {
    code: 'limit',
    details: keys.map((key) => `${key} has more.`),
    fix: 'Name the other tables to pull, or give each of these a fixture with the columns that the models use.',
  });
}

function modelConditions(
  { models, config }: Project,
  columns: ReadonlyMap<string, readonly Column[]>,
): Conditions & { readonly unresolved: readonly string[] } {
  return conditionsOf(
    models
      .filter(({ query }) => query)
      .map((model) => [model.key, queryOf(sampleQuery(model, config))] as const),
    { catalog: config.catalog, columnsOf: (name) => columns.get(tableKey(name)) },
  );
}

async function writeDrafts(
  {
    trino,
    signal,
    local,
    hidesValues,
  }: PullRequest & { readonly trino: Trino; readonly hidesValues: boolean },
  drafts: readonly Draft[],
  joins: readonly Join[],
  step: Step,
): Promise<void> {
  const targets = new Map<string, { draft: Draft; writer: ParquetWriter }>();
  for (const draft of drafts)
    targets.set(draft.key, {
      draft,
      writer: parquetWriter(draft.scratch, await describeQuery(trino, draft.query), signal),
    });
  await sampleTables(trino, drafts, joins, async (key, rows) => {
    const { draft, writer } = targets.get(key) as { draft: Draft; writer: ParquetWriter };
    await writer.add(rows);
    draft.rows += rows.length;
    step.update(`${key}, ${count(draft.rows, 'row')}`);
  }).catch((error) => {
    throw hidesValues ? withoutValues(error) : error;
  });
  for (const { draft, writer } of targets.values()) {
    await writer.finish();
    // A value that `up` would refuse is better refused now, while the earlier fixture is still there.
    await inspectDataFile({
      root: local.root,
      path: draft.scratch,
      csv: { origin: 'fixture' },
      signal,
    }).catch((error) => {
      const { message, details } = asUserError(error);
      throw new UserError(`${draft.key} has a value that a fixture cannot keep, so nothing was pulled.`, {
        code: 'data-value',
        details: [message, ...details],
        fix: 'Leave out the row with --where, or the column with --blank.',
      });
    });
  }
  step.update(
    count(
      drafts.reduce((sum, { rows }) => sum + rows, 0),
      'row',
    ),
  );
}
