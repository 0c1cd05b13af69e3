import { mapAtOnce } from '../../core/at-once.ts';
import { memoize } from '../../core/collections.ts';
import type { Place } from '../../core/errors.ts';
import type { Mask } from '../../core/mask.ts';
import { quoteColumns, quoteTable } from '../../core/sql/names.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { downstreamOf } from '../../project/models/graph.ts';
import { isEmbedded } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { AT_ONCE, diffModel } from '../diff/environments.ts';
import type { TableDiff } from '../diff/tables.ts';
import type { LdkBuild } from './ldk-build.ts';
import type { SqlmeshBuild } from './sqlmesh-build.ts';

interface Builds {
  readonly ldk: LdkBuild;
  readonly sqlmesh: SqlmeshBuild;
}

type Outcome =
  /** `before` is ldk's side of the diff. A model that is `retyped` has the same rows in columns of other types. */
  | { readonly status: 'same' | 'retyped' | 'different'; readonly diff: TableDiff }
  /** With the reason of each engine that did not build it. */
  | { readonly status: 'unbuilt'; readonly ldk?: string | undefined; readonly sqlmesh?: string | undefined }
  | { readonly status: 'failed'; readonly error: string };

export type RehearsedModel = Outcome & {
  /** Its key, or its file where ldk cannot read that. */
  readonly model: string;
  readonly place: Place | undefined;
  /** The first models upstream that went the same way. With none, the cause is in this one. */
  readonly causes: readonly string[];
};

export const NOT_REACHED = 'Its plan failed before it reached this model.';

export async function compareBuilds(
  trino: Trino,
  models: readonly Model[],
  builds: Builds,
  mask: Mask,
): Promise<RehearsedModel[]> {
  const compared = await mapAtOnce(
    models.filter(({ kind }) => !isEmbedded(kind)),
    AT_ONCE,
    async (model) => ({
      model: model.key,
      place: model.place,
      ...(await compare(trino, model, builds, mask)),
    }),
  );
  const unread = builds.ldk.unbuilt
    .filter(({ model }) => !models.some(({ key }) => key === model))
    .map(({ model, place, reason }) => {
      const failure = builds.sqlmesh.models.find(
        ({ key, file, error }) => error && (key === model || file === place?.file),
      )?.error;
      return {
        model,
        place,
        status: 'unbuilt' as const,
        ldk: mask(reason),
        sqlmesh: failure && mask(failure),
      };
    });
  return withCauses([...unread, ...compared], models);
}

async function compare(trino: Trino, model: Model, { ldk, sqlmesh }: Builds, mask: Mask): Promise<Outcome> {
  const ours = ldk.release[model.key];
  const theirs =
    sqlmesh.models.find(({ key }) => key === model.key) ??
    sqlmesh.models.find(({ key, file }) => key === undefined && file === model.place.file);
  if (!ours?.table || !theirs?.table) {
    const reason = ldk.unbuilt.find((each) => each.model === model.key)?.reason;
    const otherwise = sqlmesh.error ? NOT_REACHED : 'It finds no such model.';
    return {
      status: 'unbuilt',
      ldk: reason && mask(reason),
      sqlmesh: theirs?.table ? undefined : mask(theirs?.error ?? otherwise),
    };
  }
  const { table, columns } = ours;
  const served = {
    before: { model, columns, query: `SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)}` },
    after: { model, columns, query: `SELECT * FROM ${quoteTable(theirs.table)}` },
  };
  const result = await diffModel(trino, model.key, served, { mask });
  if (!('differs' in result)) return { status: 'failed', error: 'error' in result ? result.error : '' };
  const { model: _key, status: _status, ...diff } = result;
  return { status: statusOf(diff), diff };
}

function statusOf({ rows, columns }: TableDiff): 'same' | 'retyped' | 'different' {
  const differences =
    rows.added + rows.removed + rows.changed + columns.added.length + columns.dropped.length;
  if (differences > 0) return 'different';
  return columns.retyped.length > 0 ? 'retyped' : 'same';
}

function withCauses<T extends Outcome & { readonly model: string }>(
  compared: readonly T[],
  models: readonly Model[],
): (T & { causes: string[] })[] {
  const roots: T[] = [];
  const reachedBy = memoize((root: T) => downstreamOf(models, [root.model]));
  return compared.map((each) => {
    if (each.status === 'same' || each.status === 'failed') return { ...each, causes: [] };
    const causes = roots.filter((root) => reachedBy(root).has(each.model) && explains(root, each));
    if (causes.length === 0) roots.push(each);
    return { ...each, causes: causes.map(({ model }) => model) };
  });
}

function explains(root: Outcome, reader: Outcome): boolean {
  if (root.status !== 'unbuilt' || reader.status !== 'unbuilt') return root.status === reader.status;
  return (['ldk', 'sqlmesh'] as const).every((engine) => root[engine] || !reader[engine]);
}
