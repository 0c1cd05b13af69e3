import { UserError } from '../../core/errors.ts';
import { quoteTable } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import type { Model } from '../../project/models/model.ts';
import { bindRelease } from '../bindings.ts';
import { runForEach } from '../concurrency.ts';
import { viewOf } from '../names.ts';
import { definitionOf } from '../plan/plan.ts';
import type { Deployment, Environment } from '../state/records.ts';
import { put } from '../state/state-store.ts';
import { dropOwnViews, recheckNames } from '../warehouse/own-views.ts';
import { publicViewQuery } from '../warehouse/view-drift.ts';
import { createSchemas } from '../warehouse/warehouse.ts';
import type { Writer } from '../writer.ts';
import { applyGrants, restoreGrants } from './grants.ts';
import { jobFor } from './job.ts';
import { runVirtualUpdateStatements } from './statements.ts';

/** Points the environment's views at its recorded release. Safe to repeat, so any writer can finish it. */
export async function finishSwap(writer: Writer, environment: Environment): Promise<void> {
  const { trino, ledger, config } = writer;
  const { name, release, swap, updatedAt } = environment;
  if (!swap) return;
  const served = swap.create.flatMap((key) => {
    const deployment = release[key];
    if (!deployment) return [];
    return [
      { deployment, model: definitionOf(deployment, ledger.state).model, view: viewOf(deployment, name) },
    ];
  });
  const views = served.map(({ view }) => view);
  await recheckNames(writer, served);
  await createSchemas(trino, views, writer.inventory.values());
  const site = { config, bindings: bindRelease(release, ledger.state) };
  const execution = { writer, environment: name, release, site, executionTime: updatedAt, report: () => {} };
  await runForEach(served, config.concurrentTasks, ({ model, deployment }) =>
    createView(writer, name, model, deployment),
  );
  await dropOwnViews(writer, swap.drop);
  for (const { model, deployment } of served)
    await runVirtualUpdateStatements(jobFor(execution, model, deployment));
  await applyGrants(writer, environment);
  await ledger.record([put('environments', name, { ...environment, swap: undefined })]);
}

async function createView(
  writer: Writer,
  environment: string,
  model: Model,
  deployment: Deployment,
): Promise<void> {
  const { table, columns } = deployment;
  if (!table) return;
  const { trino, projectId, config } = writer;
  const view = quoteTable(viewOf(deployment, environment));
  const comment =
    config.registerComments && model.description ? ` COMMENT ${quoteString(model.description)}` : '';
  await trino.query(
    `CREATE OR REPLACE VIEW ${view}${comment} AS\n${publicViewQuery(table, columns, projectId)}`,
  );
  // A refused grant must not stop the other views from moving. `applyGrants` meets it again.
  await restoreGrants(writer, viewOf(deployment, environment)).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  for (const { name } of config.registerComments ? columns : []) {
    const text = Object.hasOwn(model.columnDescriptions, name) ? model.columnDescriptions[name] : undefined;
    if (text) await trino.query(`COMMENT ON COLUMN ${view}.${quoteIdentifier(name)} IS ${quoteString(text)}`);
  }
}
