import { isDeepStrictEqual } from 'node:util';
import { mapAtOnce } from '../../core/at-once.ts';
import { UserError } from '../../core/errors.ts';
import { type Column, quoteSchema, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Model } from '../../project/models/model.ts';
import { bindRelease } from '../bindings.ts';
import { isInOwnSchema, viewOf } from '../names.ts';
import { definitionOf } from '../plan/plan.ts';
import { publicViews } from '../plan/swap.ts';
import type { Deployment, Environment } from '../state/records.ts';
import { put } from '../state/state-store.ts';
import { dropOwnViews, recheckNames } from '../warehouse/own-views.ts';
import { isViewOf, publicViewQuery } from '../warehouse/view-drift.ts';
import { createSchemas, dropEmptySchemas } from '../warehouse/warehouse.ts';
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
  const texts = await recheckNames(writer, served);
  await createSchemas(trino, views, writer.inventory.values());
  const site = { config, bindings: bindRelease(release, ledger.state) };
  const execution = { writer, environment: name, release, site, executionTime: updatedAt, report: () => {} };
  await mapAtOnce(served, config.concurrentTasks, ({ model, deployment, view }) =>
    publishView(writer, view, texts.get(tableKey(view)) ?? '', model, deployment),
  );
  await dropOwnViews(writer, swap.drop);
  // The janitor knows only the schemas that the environment still uses.
  const used = new Set([...publicViews(name, release).values()].map(quoteSchema));
  await dropEmptySchemas(
    trino,
    swap.drop.filter((view) => isInOwnSchema(view, name) && !used.has(quoteSchema(view))),
  );
  for (const { model, deployment } of served)
    await runVirtualUpdateStatements(jobFor(execution, model, deployment));
  await applyGrants(writer, environment);
  await ledger.record([put('environments', name, { ...environment, swap: undefined })]);
}

/** Trino takes one statement for each column's comment, so a view that already reads the right table is only amended. */
async function publishView(
  writer: Writer,
  view: TableName,
  stored: string,
  { description, columnDescriptions }: Model,
  { table, columns }: Deployment,
): Promise<void> {
  if (!table) return;
  const { trino, projectId, config } = writer;
  const [name, query] = [quoteTable(view), publicViewQuery(table, columns, projectId)];
  const wanted = new Map(Object.entries(config.registerComments ? columnDescriptions : {}));
  const comment = config.registerComments ? description : undefined;
  const found =
    wanted.size > 0 && isViewOf(stored, query) ? await commentsOn(trino, name, columns) : undefined;
  await trino.query(
    found
      ? `COMMENT ON VIEW ${name} IS ${commentText(comment)}`
      : `CREATE OR REPLACE VIEW ${name}${comment ? ` COMMENT ${commentText(comment)}` : ''} AS\n${query}`,
  );
  // A refused grant must not stop the other views from moving. `applyGrants` meets it again.
  await restoreGrants(writer, view).catch((error: unknown) => {
    if (!(error instanceof UserError)) throw error;
  });
  for (const column of columns) {
    const text = wanted.get(column.name) ?? '';
    if (text !== (found?.get(column.name) ?? ''))
      await trino.query(`COMMENT ON COLUMN ${name}.${quoteIdentifier(column.name)} IS ${commentText(text)}`);
  }
}

/** By column. Undefined unless the view has just these columns. */
async function commentsOn(
  trino: Trino,
  view: string,
  columns: readonly Column[],
): Promise<Map<string, string> | undefined> {
  const { rows } = await trino.query(`SHOW COLUMNS FROM ${view}`);
  const isSame = isDeepStrictEqual(
    rows.map(([name, type]) => [name, type]),
    columns.map(({ name, type }) => [name, type]),
  );
  return isSame ? new Map(rows.map(([name, , , comment]) => [String(name), String(comment)])) : undefined;
}

function commentText(text: string | undefined): string {
  return text ? quoteString(text) : 'NULL';
}
