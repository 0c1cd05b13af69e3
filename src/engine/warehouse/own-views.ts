import { mapAtOnce } from '../../core/at-once.ts';
import { UserError } from '../../core/errors.ts';
import { quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { hasViewMark, type ModelView } from '../names.ts';
import type { Workspace } from '../workspace.ts';
import { type Inventory, namedViews, takeInventory, type ViewTexts } from './warehouse.ts';

/** A table or view without this project's mark is somebody else's. */
export function refuseForeignNames(workspace: Workspace & Inventory, published: readonly ModelView[]): void {
  const { inventory, views } = workspace;
  for (const { model, view } of published) {
    const name = tableKey(view);
    const text = views.get(name) ?? '';
    if (!inventory.has(name) || hasViewMark(text, workspace.projectId)) continue;
    if (workspace.remote && hasViewMark(text)) {
      throw new UserError(`${name} already exists, and ldk made it with another state.`, {
        code: 'foreign-table',
        place: model.place,
        fix: "If that state is a team-mate's, share its state_connection. If it was yours, put it back. To start afresh without the model's history, which stays in the table that the view reads, drop the view.",
      });
    }
    throw new UserError(`${name} already exists, and this project's ldk engine did not make it.`, {
      code: 'foreign-table',
      place: model.place,
      fix: workspace.remote
        ? 'If Vulcan serves it, build beside it in an environment of your own, as in `ldk plan dev --gateway …`. Otherwise rename the model.'
        : 'Rename the model, or drop that table or view yourself. If another engine built it, `ldk reset` clears the local warehouse.',
    });
  }
}

/** The same as things stand now, and gives the texts that it found. Looking up a view is much quicker than listing its schema. */
export async function recheckNames(
  workspace: Workspace,
  published: readonly ModelView[],
): Promise<ViewTexts> {
  const { trino, projectId } = workspace;
  const names = published.map(({ view }) => view);
  const texts = await namedViews(trino, names);
  const others = names.filter((name) => !hasViewMark(texts.get(tableKey(name)) ?? '', projectId));
  const { inventory, views } = await takeInventory(trino, others);
  refuseForeignNames({ ...workspace, inventory, views }, published);
  return texts;
}

export async function dropOwnViews(
  { trino, projectId, config }: Workspace,
  names: readonly TableName[],
): Promise<void> {
  const texts = await namedViews(trino, names);
  const own = names.filter((name) => hasViewMark(texts.get(tableKey(name)) ?? '', projectId));
  await mapAtOnce(own, config.concurrentTasks, (name) =>
    trino.query(`DROP VIEW IF EXISTS ${quoteTable(name)}`),
  );
}
