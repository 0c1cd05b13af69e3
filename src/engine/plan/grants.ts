import { type TableName, tableKey } from '../../core/sql/names.ts';
import { distinctGrants } from '../../project/models/header/grants.ts';
import type { Grant, Model } from '../../project/models/model.ts';
import { PROD, viewOf } from '../names.ts';
import type { Deployment, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import { tablesOf } from './placement.ts';
import { definitionOf } from './plan.ts';

/** What the models ask for on one table or view. */
export interface WantedGrants {
  readonly name: TableName;
  readonly model: Model;
  readonly grants: readonly Grant[];
}

/**
 * Of every environment, by `tableKey`. Environments share tables: prod alone decides who may use one that it serves, and
 * any other has the grants of all who serve it.
 */
export function wantedGrants(state: State): Map<string, WantedGrants> {
  const prods = new Set(tablesOf(state.environments.get(PROD)?.release));
  const wanted = new Map<string, WantedGrants>();
  for (const { name: environment, release } of state.environments.values()) {
    for (const each of grantsOfRelease(environment, release, state)) {
      const key = tableKey(each.name);
      if (environment !== PROD && prods.has(key)) continue;
      wanted.set(key, {
        ...each,
        grants: distinctGrants([...(wanted.get(key)?.grants ?? []), ...each.grants]),
      });
    }
  }
  return wanted;
}

export function grantsOfRelease(environment: string, release: Release, state: State): WantedGrants[] {
  return Object.values(release).flatMap((deployment) =>
    grantsOfModel(definitionOf(deployment, state).model, deployment, environment),
  );
}

export function grantsOfModel(model: Model, deployment: Deployment, environment: string): WantedGrants[] {
  const { table } = deployment;
  if (!model.grants || !table) return [];
  const { layer, list } = model.grants;
  const view = viewOf(deployment, environment);
  const names = { virtual: [view], physical: [table], all: [view, table] }[layer];
  return names.map((name) => ({ name, model, grants: list }));
}
