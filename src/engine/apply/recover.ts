import { UserError } from '../../core/errors.ts';
import { quoteTable, tableKey } from '../../core/sql/names.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import { bindRelease } from '../bindings.ts';
import { dropLeftovers, isLeftover } from '../load/staging/staging-table.ts';
import { isScratchName } from '../names.ts';
import type { Intent } from '../state/records.ts';
import { put, remove } from '../state/state-store.ts';
import { snapshotsAfter } from '../warehouse/iceberg-snapshots.ts';
import { clearRehearsal } from '../warehouse/rehearsal.ts';
import { icebergSnapshotId } from '../warehouse/warehouse.ts';
import { whileWriting } from '../while-writing.ts';
import type { Workspace } from '../workspace.ts';
import { type Expected, openWriter, type Writer } from '../writer.ts';
import { afterLoad, jobFor } from './job.ts';
import { endLeftovers } from './leftovers.ts';
import { finishSwap } from './publish.ts';
import { runBatchStatements } from './statements.ts';

/** Opens the state for writing, first tying up whatever an earlier command left half done. */
export async function openRecovered(workspace: Workspace, expected?: Expected): Promise<Writer> {
  const { root, remote, viewNaming } = workspace.config;
  if (!remote && !viewNaming.schemaPrefix) await clearRehearsal(root, workspace);
  const found = await openWriter(workspace, expected);
  if (!found.resumed || leftNothing(found)) return found;
  if (found.remote) {
    workspace.progress.note('An earlier command did not reach its end. What it left must be tied up first.');
    await found.remote.permit();
  }
  await endLeftovers(found, workspace.trino);
  // Those statements may have changed the warehouse after it was listed.
  const writer = await openWriter(workspace);
  await whileWriting(writer, async () => {
    for (const intent of [...writer.ledger.state.intents.values()]) await resolveIntent(writer, intent);
    for (const name of writer.inventory.values()) {
      if (isScratchName(name, writer.projectId))
        await writer.trino.query(`DROP TABLE IF EXISTS ${quoteTable(name)}`);
    }
    await dropLeftovers(workspace.trino, writer.inventory.values());
    for (const environment of [...writer.ledger.state.environments.values()]) {
      await warnOnFault(
        writer,
        `Publishing ${environment.name} is unfinished`,
        finishSwap(writer, environment),
      );
    }
  });
  return { ...(await openWriter(workspace)), resumed: true };
}

/** Spares a question, and the right to list queries, after a failure such as that of an audit. */
function leftNothing({ owner, ledger: { state }, inventory, projectId }: Writer): boolean {
  return (
    owner.silentSince === 0 &&
    ![...state.environments.values()].some(({ swap }) => swap) &&
    ![...inventory.values()].some((name) => isScratchName(name, projectId) || isLeftover(name))
  );
}

async function resolveIntent(writer: Writer, intent: Intent): Promise<void> {
  const key = tableKey(intent.table);
  const table = writer.inventory.has(key) ? writer.ledger.state.tables.get(key) : undefined;
  if (!table || (await icebergSnapshotId(writer.trino, intent.table)) === intent.snapshot) {
    return writer.ledger.record([remove('intents', key)]);
  }
  await warnOnFault(
    writer,
    `The post-statements of ${table.model} failed`,
    followUp(writer, intent, table.model),
  );
  const snapshots = await snapshotsAfter(writer.trino, intent.table, intent.load);
  return writer.ledger.record([
    put('tables', key, { ...afterLoad(table, intent.load), snapshots }),
    remove('intents', key),
  ]);
}

async function followUp(
  writer: Writer,
  { followUp, table, load, executionTime }: Intent,
  key: string,
): Promise<void> {
  if (!followUp) return;
  const site = { config: writer.config, bindings: bindRelease(followUp.release, writer.ledger.state) };
  const binding = site.bindings.get(key);
  if (!binding) return;
  const job = jobFor({ ...followUp, writer, site, executionTime, report: () => {} }, binding.model, binding);
  await runBatchStatements(job, 'postStatements', table, load.window);
}

/** A fault in the user's own SQL or names must not block the very plan that would mend it. */
async function warnOnFault({ progress }: Writer, what: string, work: Promise<void>): Promise<void> {
  await work.catch((error: unknown) => {
    if (!(error instanceof QueryError || (error instanceof UserError && error.place))) throw error;
    progress.warn(`${what}: ${error.message}`);
  });
}
