import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../errors.ts';
import { quoteTable, tableKey } from '../../sql/names.ts';
import { quoteString } from '../../sql/quote.ts';
import type { Intent } from '../../state/records.ts';
import { put, remove } from '../../state/state-store.ts';
import { isQueryError, QueryError } from '../../trino/query-error.ts';
import type { Trino } from '../../trino/trino.ts';
import { bindRelease } from '../bindings.ts';
import { isScratchName } from '../names.ts';
import { currentSnapshot } from '../warehouse.ts';
import type { Workspace } from '../workspace.ts';
import { openWriter, queryTag, type Writer, whileWriting } from '../writer.ts';
import { afterLoad, jobFor } from './job.ts';
import { finishSwap } from './publish.ts';
import { runBatchStatements } from './statements.ts';

const STOP_WAIT_MS = 60_000;
const POLL_MS = 200;

/** Opens the state for writing, first tying up whatever an earlier command left half done. */
export async function openRecovered(workspace: Workspace): Promise<Writer> {
  const found = await openWriter(workspace);
  if (!found.resumed) return found;
  await stopStatements(workspace.trino, queryTag(found.owner));
  // Those statements may have changed the warehouse after it was listed.
  const writer = await openWriter(workspace);
  await whileWriting(writer, async () => {
    for (const intent of [...writer.ledger.state.intents.values()]) await settle(writer, intent);
    for (const name of writer.inventory.values()) {
      if (isScratchName(name, writer.projectId))
        await writer.trino.query(`DROP TABLE IF EXISTS ${quoteTable(name)}`);
    }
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

/** Trino goes on with a dead client's statement for minutes, and a killed one commits until its tasks have ended. */
async function stopStatements(trino: Trino, tag: string): Promise<void> {
  const deadline = Date.now() + STOP_WAIT_MS;
  for (;;) {
    const { rows } = await trino.query(`SELECT query_id, state FROM system.runtime.queries
WHERE source = ${quoteString(tag)} AND (state NOT IN ('FINISHED', 'FAILED') OR query_id IN (
  SELECT query_id FROM system.runtime.tasks WHERE state LIKE '%ING' AND running_splits > 0))`);
    if (rows.length === 0) return;
    if (Date.now() > deadline) {
      throw new UserError(`Query ${rows[0]?.[0]}, left by an earlier command, does not stop.`, {
        fix: 'Restart the cluster with `ldk down` and `ldk up`.',
      });
    }
    for (const [id] of rows.filter(([, state]) => !['FINISHED', 'FAILED'].includes(String(state)))) {
      await trino
        .query(`CALL system.runtime.kill_query(${quoteString(String(id))}, 'Its ldk command has ended.')`)
        .catch((error: unknown) => {
          if (!isQueryError(error, 'NOT_SUPPORTED', 'NOT_FOUND')) throw error;
        });
    }
    await sleep(POLL_MS);
  }
}

async function settle(writer: Writer, intent: Intent): Promise<void> {
  const key = tableKey(intent.table);
  const table = writer.inventory.has(key) ? writer.ledger.state.tables.get(key) : undefined;
  if (!table || (await currentSnapshot(writer.trino, intent.table)) === intent.snapshot) {
    return writer.ledger.record([remove('intents', key)]);
  }
  await warnOnFault(
    writer,
    `The post-statements of ${table.model} failed`,
    followUp(writer, intent, table.model),
  );
  return writer.ledger.record([put('tables', key, afterLoad(table, intent.load)), remove('intents', key)]);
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
