import { UserError } from '../../errors.ts';
import type { Model } from '../../project/model.ts';
import { quoteColumns, quoteTable, type TableName, tableKey } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import type { Deployment, Environment } from '../../state/records.ts';
import { put } from '../../state/state-store.ts';
import { bindRelease } from '../bindings.ts';
import { runAll } from '../concurrency.ts';
import { publicName, viewMark } from '../names.ts';
import { definitionOf } from '../plan/plan.ts';
import { createSchemas, listNeighbours, viewDefinitions } from '../warehouse.ts';
import type { Workspace } from '../workspace.ts';
import type { Writer } from '../writer.ts';
import { jobFor } from './job.ts';
import { runVirtualUpdateStatements } from './statements.ts';

/** Points the environment's views at its recorded release. Safe to repeat, so any writer can finish it. */
export async function finishSwap(writer: Writer, environment: Environment): Promise<void> {
  const { trino, ledger, config } = writer;
  const { name, release, swap, updatedAt } = environment;
  if (!swap) return;
  const served = swap.create.flatMap((key) => {
    const deployment = release[key];
    return deployment ? [{ deployment, model: definitionOf(deployment, ledger.state).model }] : [];
  });
  const views = served.map(({ model }) => publicName(model.name, name));
  await refuseForeignNames(
    writer,
    name,
    served.map(({ model }) => model),
  );
  await createSchemas(trino, views, writer.inventory.values());
  const site = { config, bindings: bindRelease(release, ledger.state) };
  const campaign = { writer, environment: name, release, site, executionTime: updatedAt, report: () => {} };
  await runAll(
    served.map(({ model, deployment }) => ({
      key: model.key,
      after: [],
      run: () => createView(writer, name, model, deployment),
    })),
    config.concurrentTasks,
  );
  await dropOwnViews(writer, swap.drop);
  for (const { model, deployment } of served)
    await runVirtualUpdateStatements(jobFor(campaign, model, deployment));
  await ledger.record([put('environments', name, { ...environment, swap: undefined })]);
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

async function createView(
  writer: Writer,
  environment: string,
  model: Model,
  { table, columns }: Deployment,
): Promise<void> {
  if (!table) return;
  const { trino, projectId, config } = writer;
  const view = quoteTable(publicName(model.name, environment));
  const comment =
    config.registerComments && model.description ? ` COMMENT ${quoteString(model.description)}` : '';
  await trino.query(
    `CREATE OR REPLACE VIEW ${view}${comment} AS\nSELECT ${quoteColumns(columns)} FROM ${quoteTable(table)} AS ${viewMark(projectId)}`,
  );
  for (const { name } of config.registerComments ? columns : []) {
    const text = Object.hasOwn(model.columnDescriptions, name) ? model.columnDescriptions[name] : undefined;
    if (text) await trino.query(`COMMENT ON COLUMN ${view}.${quoteIdentifier(name)} IS ${quoteString(text)}`);
  }
}
