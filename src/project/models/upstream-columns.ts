import { closeSync, openSync, readSync } from 'node:fs';
import { join } from 'node:path';
import type { UserError } from '../../core/errors.ts';
import { type Names, queryColumns } from '../../core/sql/query-columns.ts';
import { nest } from '../../core/sql/token-groups.ts';
import type { Config } from '../config/config.ts';
import { attempt } from '../problems.ts';
import { reach } from './graph.ts';
import { rulesOf, seedOf } from './kinds/model-kinds.ts';
import type { SeedKind } from './kinds/seed.ts';
import type { ExternalModel, Model } from './model.ts';
import type { ModelDraft } from './read.ts';
import { sampleQuery, scanModel } from './reads.ts';
import { keyOfParts } from './scope.ts';

const HEADER_BYTES = 65_536;

/**
 * Gives the models whose SQL is written from other tables' columns, as with `* EXCEPT`, those columns to keep in
 * their scope. So a new column upstream is an edit to their SQL. `ordered` has parents first.
 */
export function withUpstreamColumns(
  ordered: readonly Model[],
  drafts: readonly ModelDraft[],
  externals: readonly ExternalModel[],
  config: Config,
  problems: UserError[],
): readonly Model[] {
  const waiting = new Map(
    drafts.filter((draft) => draft.needsColumns).map((draft) => [draft.model.key, draft]),
  );
  if (waiting.size === 0) return ordered;
  const models = new Map<string, Model>();
  const known = new Map<string, Names>(
    externals.map(({ key, columns }) => [
      key,
      columns.length > 0 ? columns.map(({ name }) => name) : undefined,
    ]),
  );
  const columnsOf = (key: string): Names => {
    const model = models.get(key);
    if (model && !known.has(key)) {
      // A model may read itself.
      known.set(key, undefined);
      known.set(key, modelColumns(model, config, columnsOf));
    }
    return known.get(key);
  };
  const positions = new Map(ordered.map(({ key }, index) => [key, index]));
  const starredReads = (key: string): readonly string[] => {
    const model = known.has(key) ? undefined : models.get(key);
    return model?.query?.text.includes('*') ? model.reads : [];
  };
  const complete = (model: Model, { statementTables }: ModelDraft): Model => {
    // The earliest first, since a chain of stars can be deeper than the call stack.
    const behind = [...reach([...model.reads, ...statementTables], starredReads)];
    for (const key of behind.sort((a, b) => (positions.get(a) ?? 0) - (positions.get(b) ?? 0)))
      columnsOf(key);
    const entries = [...model.reads, ...statementTables].map((key) => [key, columnsOf(key)]);
    if (model.columns) entries.push([model.key, modelColumns(model, config, columnsOf)]);
    const columns = Object.fromEntries(entries.filter(([, names]) => names));
    const completed = { ...model, scope: { ...model.scope, columns } };
    scanModel(completed, config);
    return completed;
  };
  for (const model of ordered) {
    const draft = waiting.get(model.key);
    const completed = draft ? attempt(problems, () => complete(model, draft)) : model;
    if (completed) models.set(model.key, completed);
  }
  return [...models.values()];
}

function modelColumns(model: Model, config: Config, columnsOf: (key: string) => Names): Names {
  const seed = seedOf(model.kind);
  const own =
    model.columns?.map(({ name }) => name) ??
    (seed
      ? seedColumns(seed, config.root)
      : queryColumns(nest(sampleQuery(model, config)), (parts) => columnsOf(keyOfParts(parts, config))));
  const added = (rulesOf(model.kind).columns.added ?? []).map(({ name }) => name);
  return own && [...own.filter((name) => !added.includes(name)), ...added];
}

/** Only of a header that can be read in one way: the first line, with plain names and commas. */
function seedColumns({ path, csv }: SeedKind, root: string): Names {
  if ((csv.delimiter ?? ',') !== ',' || (csv.headerLine ?? 1) !== 1) return undefined;
  const start = Buffer.alloc(HEADER_BYTES);
  const file = openSync(join(root, path), 'r');
  try {
    readSync(file, start);
  } finally {
    closeSync(file);
  }
  const cells = /^\uFEFF?(.*)[\r\n]/.exec(start.toString())?.[1]?.split(',');
  const names = cells?.map((cell) => /^("?)(\w+)\1$/.exec(cell)?.[2]?.toLowerCase());
  return names?.every((name) => name !== undefined) ? names : undefined;
}
