import { isSameData } from '../../core/digest.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { type ModelView, viewOf } from '../names.ts';
import type { Definition, Release, Swap } from '../state/records.ts';
import { definitionOf, type Plan } from './plan.ts';

/** The view through which readers find each model, by model key. */
export function publicViews(environment: string, release: Release): Map<string, TableName> {
  return new Map(
    Object.entries(release).flatMap(([key, deployment]) =>
      deployment.table ? [[key, viewOf(deployment, environment)]] : [],
    ),
  );
}

/** The public views to create or drop on the way to `release`. `drifted` has the keys of those that are not in place. */
export function swapFor({ request, models }: Plan, release: Release, drifted: ReadonlySet<string>): Swap {
  const { state, environment } = request;
  const current = state.environments.get(environment);
  const unfinished = new Set(current?.swap?.create);
  const wanted = publicViews(environment, release);
  const create = models.filter(({ definition, placement }) => {
    const { key } = definition.model;
    const [view, deployed] = [wanted.get(key), current?.release[key]];
    if (!view) return false;
    if (!deployed || placement.action !== 'keep' || unfinished.has(key)) return true;
    return (
      tableKey(viewOf(deployed, environment)) !== tableKey(view) ||
      !isSameData(viewFacts(definitionOf(deployed, state), deployed), viewFacts(definition, placement)) ||
      drifted.has(tableKey(view))
    );
  });
  const kept = new Set([...wanted.values()].map(tableKey));
  const known = [
    ...publicViews(environment, current?.release ?? {}).values(),
    ...(current?.swap?.drop ?? []),
  ];
  return {
    create: create.map(({ definition }) => definition.model.key),
    drop: known.filter((view) => !kept.has(tableKey(view))),
  };
}

export function viewsPublishedBy({ create }: Swap, { models, request }: Plan, release: Release): ModelView[] {
  const published = new Set(create);
  return models.flatMap(({ definition: { model } }) => {
    const deployment = published.has(model.key) && release[model.key];
    return deployment ? [{ model, view: viewOf(deployment, request.environment) }] : [];
  });
}

function viewFacts(
  { metadata }: Definition,
  { table, columns }: { table?: unknown; columns: unknown },
): unknown {
  const shown = [
    metadata.description,
    metadata['column descriptions'],
    metadata['virtual update statements'],
  ];
  return [table, columns, shown];
}
