import { UserError } from '../errors.ts';
import type { Model } from '../project/model.ts';
import { quoteTable, type TableName, tableKey } from '../sql/names.ts';
import { publicName, viewMark } from './names.ts';
import { publicViews } from './plan/swap.ts';
import { listNeighbours, viewDefinitions } from './warehouse.ts';
import type { Workspace } from './workspace.ts';
import type { Writer } from './writer.ts';

/** The keys of the environment's views that are in place. On a shared cluster, others may have redefined one. */
export async function standingViews(
  { remote, trino, inventory, ledger }: Writer,
  environment: string,
): Promise<Set<string>> {
  const release = ledger.state.environments.get(environment)?.release ?? {};
  const views = publicViews(environment, release);
  const texts = remote && (await viewDefinitions(trino, [...views.values()]));
  const stands = ([key, view]: [string, TableName]): boolean => {
    const table = release[key]?.table?.table ?? '';
    return texts ? (texts.get(tableKey(view))?.includes(table) ?? false) : inventory.has(tableKey(view));
  };
  return new Set([...views].filter(stands).map(([, view]) => tableKey(view)));
}

/** A table or view without this project's mark is somebody else's. */
export async function refuseForeignNames(
  workspace: Workspace,
  environment: string,
  models: readonly Model[],
): Promise<void> {
  const names = models.map(({ name }) => publicName(name, environment));
  const own = await ownViews(workspace, names);
  const others = names.filter((name) => !own.has(tableKey(name)));
  const taken = new Set((await listNeighbours(workspace.trino, others)).map(tableKey));
  for (const model of models) {
    const name = tableKey(publicName(model.name, environment));
    if (own.has(name) || !taken.has(name)) continue;
    throw new UserError(`${name} already exists, and this project's ldk engine did not make it.`, {
      place: model.place,
      fix: workspace.remote
        ? "If Vulcan serves it, build beside it in an environment of your own, as in `ldk plan dev --gateway …`. If a team-mate's ldk does, share its state_connection. Otherwise rename the model."
        : 'Rename the model, or drop that table or view yourself. If another engine built it, `ldk reset` clears the local warehouse.',
    });
  }
}

export async function dropOwnViews(workspace: Workspace, names: readonly TableName[]): Promise<void> {
  const own = await ownViews(workspace, names);
  for (const name of names) {
    if (own.has(tableKey(name))) await workspace.trino.query(`DROP VIEW IF EXISTS ${quoteTable(name)}`);
  }
}

async function ownViews({ trino, projectId }: Workspace, near: readonly TableName[]): Promise<Set<string>> {
  const definitions = [...(await viewDefinitions(trino, near))];
  return new Set(definitions.filter(([, text]) => text.includes(viewMark(projectId))).map(([key]) => key));
}
