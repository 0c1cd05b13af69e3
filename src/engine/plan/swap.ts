import { digest } from '../../core/digest.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import type { Model } from '../../project/models/model.ts';
import { publicName } from '../names.ts';
import type { Definition, Release, Swap } from '../state/records.ts';
import { definitionOf, type Plan } from './plan.ts';

/** The view through which readers find each model, by model key. */
export function publicViews(environment: string, release: Release): Map<string, TableName> {
  return new Map(
    Object.entries(release).flatMap(([key, { name, table }]) =>
      table ? [[key, publicName(name, environment)]] : [],
    ),
  );
}

/** The public views that the plan must create or drop. `drifted` has the keys of those that are not in place. */
export function swapFor({ request, models }: Plan, drifted: ReadonlySet<string>): Swap {
  const { state, environment } = request;
  const current = state.environments.get(environment);
  const unfinished = new Set(current?.swap?.create);
  const served = models.filter(({ placement }) => placement.table);
  const create = served.filter(({ definition, placement }) => {
    const { key, name } = definition.model;
    const deployed = current?.release[key];
    if (!deployed || placement.action !== 'keep' || unfinished.has(key)) return true;
    const before = viewFacts(definitionOf(deployed, state), deployed);
    return (
      before !== viewFacts(definition, placement) || drifted.has(tableKey(publicName(name, environment)))
    );
  });
  const kept = new Set(
    served.map(({ definition }) => tableKey(publicName(definition.model.name, environment))),
  );
  const known = [
    ...publicViews(environment, current?.release ?? {}).values(),
    ...(current?.swap?.drop ?? []),
  ];
  return {
    create: create.map(({ definition }) => definition.model.key),
    drop: known.filter((view) => !kept.has(tableKey(view))),
  };
}

export function modelsPublishedBy({ create }: Swap, { models }: Plan): Model[] {
  const published = new Set(create);
  return models.map(({ definition }) => definition.model).filter(({ key }) => published.has(key));
}

function viewFacts(
  { metadata }: Definition,
  { table, columns }: { table?: unknown; columns: unknown },
): string {
  const shown = [
    metadata.description,
    metadata['column descriptions'],
    metadata['virtual update statements'],
  ];
  return digest([table, columns, shown]);
}
