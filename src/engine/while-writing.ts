import { digest } from '../core/digest.ts';
import { UserError } from '../core/errors.ts';
import type { TableName } from '../core/sql/names.ts';
import { ConnectionError } from '../core/trino/connection-error.ts';
import type { Owner, Receipt } from './state/records.ts';
import { writeLoadRecords } from './warehouse/load-records.ts';
import { leaveReceipt, nextReceipt } from './warehouse/receipt.ts';
import { newViewTexts } from './warehouse/view-drift.ts';
import { createSchemas } from './warehouse/warehouse.ts';
import type { Remote } from './workspace.ts';
import { ownerChange, usableState, type Writer } from './writer.ts';

/**
 * Marks the state while `work` runs. If the mark stays, the next writer knows to look for loose ends.
 * `planned` are the tables that a plan will serve.
 */
export async function whileWriting(
  writer: Writer,
  work: () => Promise<void>,
  planned: readonly TableName[] = [],
): Promise<void> {
  const { ledger, remote } = writer;
  const noted = (): Promise<void> => workAndNote(writer, work);
  if (remote) await writeRemotely(writer, remote, noted, planned);
  else await markWriting(writer).then(noted);
  await ledger.record([ownerChange(writer, { writing: ledger.state.intents.size > 0 })]);
}

/** Lets later commands tell when state and warehouse have parted. */
async function workAndNote(writer: Writer, work: () => Promise<void>): Promise<void> {
  const note = async (): Promise<void> => {
    await writeLoadRecords(writer);
    await writer.ledger.record(await newViewTexts(writer.trino, writer.ledger.state));
  };
  await work().catch(async (error: unknown) => {
    // Some models may have committed. The first fault is the one to report.
    if (error instanceof UserError && !(error instanceof ConnectionError)) await note().catch(() => {});
    throw error;
  });
  await note();
}

function markWriting(writer: Writer, facts: Partial<Owner> = {}): Promise<void> {
  const { ledger, runLog } = writer;
  return ledger.record([ownerChange(writer, { ...facts, writing: true }), ...(runLog?.open() ?? [])]);
}

/** The next writer may be a team-mate, or have a copy of this state, and needs to know more of this one. */
async function writeRemotely(
  writer: Writer,
  remote: Remote,
  work: () => Promise<void>,
  planned: readonly TableName[],
): Promise<void> {
  const { ledger, store, trino } = writer;
  await remote.permit();
  await store.migrate();
  const [user] = (await trino.query('SELECT current_user')).rows[0] ?? [];
  const receipt = await receiptFor(writer, planned);
  await markWriting(writer, {
    cluster: digest(remote.url),
    writtenBy: digest(user),
    silentSince: undefined,
    receipt,
  });
  let hasBegun = false;
  try {
    if (receipt) await sendReceipt(writer, receipt);
    hasBegun = true;
    await work();
    await renewReceipt(writer, planned);
  } catch (error) {
    // The first fault is the one to report, and without these notes the next writer only waits longer.
    let hasEnded = error instanceof UserError && !(error instanceof ConnectionError);
    if (hasEnded && hasBegun) {
      // Some models may have committed before the verdict.
      await renewReceipt(writer, planned).catch(() => {
        hasEnded = false;
      });
    }
    const silentSince = hasEnded && ledger.state.intents.size === 0 ? 0 : Date.now();
    await ledger.record([ownerChange(writer, { silentSince })]).catch(() => {});
    throw error;
  }
}

/** Outdates a copy of the state that was taken while the command ran. */
async function renewReceipt(writer: Writer, planned: readonly TableName[]): Promise<void> {
  const receipt = await receiptFor(writer, planned);
  if (!receipt) return;
  await writer.ledger.record([ownerChange(writer, { receipt })]);
  await sendReceipt(writer, receipt);
}

async function sendReceipt({ trino, inventory }: Writer, receipt: Receipt): Promise<void> {
  // Even IF NOT EXISTS takes a right that an account which only runs models may lack.
  if (receipt.previous === undefined) await createSchemas(trino, [receipt.view], inventory.values());
  await leaveReceipt(trino, receipt);
}

function receiptFor(writer: Writer, planned: readonly TableName[]): Promise<Receipt | undefined> {
  const { state } = usableState(writer);
  const built = [...state.tables.values()].map(({ name }) => name);
  return nextReceipt(writer.trino, state, writer.projectId, [...planned, ...built]);
}
