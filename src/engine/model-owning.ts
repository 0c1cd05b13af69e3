import { type TableName, tableKey } from '../core/sql/names.ts';
import { askedGateway, type Config } from '../project/config/config.ts';
import { modelBehind } from './names.ts';
import { publicViews } from './plan/swap.ts';
import type { State } from './state/state-store.ts';

/** The model whose view or physical table has this name, or will have it once planned. */
export async function modelOwning(
  config: Config,
  state: State,
  table: TableName,
): Promise<string | undefined> {
  return appliedModel(state, table) ?? modelBehind(table) ?? modelInFiles(config, table);
}

/** The same, as far as state knows. */
export function appliedModel({ tables, environments }: State, table: TableName): string | undefined {
  const key = tableKey(table);
  const views = [...environments.values()].flatMap(({ name, release }) => [...publicViews(name, release)]);
  return tables.get(key)?.model ?? views.find(([, view]) => tableKey(view) === key)?.[0];
}

/** State knows neither a model that has never been planned, nor one that Vulcan serves. */
async function modelInFiles(config: Config, table: TableName): Promise<string | undefined> {
  const { readProject } = await import('../project/project.ts');
  const { project } = await readProject(config.root, askedGateway(config));
  return project.models.find(({ key }) => key === tableKey(table))?.key;
}
