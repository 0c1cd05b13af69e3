import { randomBytes } from 'node:crypto';
import { shellWord } from '../command-text.ts';
import { UserError } from '../errors.ts';
import { quoteTable, type TableName } from '../sql/names.ts';
import { quoteString } from '../sql/quote.ts';
import { OWNER_KEY, type Receipt } from '../state/records.ts';
import type { State, StateStore } from '../state/state-store.ts';
import { isQueryError } from '../trino/query-error.ts';
import type { Trino } from '../trino/trino.ts';
import { receiptName } from './names.ts';

// A copy of a gateway's state has the same ids as the original, so the marks on views and tables cannot tell the two
// apart. Each write therefore leaves a new token both in state and on the cluster, and only one copy can match it.

/** Refuses state that another copy of it has overtaken. Gives the token that the cluster holds, if any. */
export async function requireLatestState(trino: Trino, state: State): Promise<string | undefined> {
  const receipt = state.owner.get(OWNER_KEY)?.receipt;
  if (!receipt) return undefined;
  const found = await readToken(trino, receipt.view);
  if (found === undefined || found === receipt.token || found === receipt.previous) return found;
  const drop = shellWord(`DROP VIEW ${quoteTable(receipt.view)}`);
  throw new UserError(
    "This gateway's state is outdated: another copy of it has written to the cluster since.",
    {
      details: [`This state last wrote at ${timeOf(receipt.token)}, and the other at ${timeOf(found)}.`],
      fix: `Work with that copy, or put it in place of this one. If it is lost, \`ldk sql ${drop}\` lets this state replace what it published.`,
    },
  );
}

/** For a command with no lock. It looks twice, because a team-mate who shares the state may write in between. */
export async function requireLatestStore(trino: Trino, store: StateStore): Promise<void> {
  const look = async (): Promise<unknown> => requireLatestState(trino, await store.read());
  await look().catch(look);
}

/** The receipt for a write that is about to be made. `tables` are the project's, built or planned. */
export async function nextReceipt(
  trino: Trino,
  state: State,
  projectId: string,
  tables: readonly TableName[],
): Promise<Receipt | undefined> {
  const previous = await requireLatestState(trino, state);
  const used = state.owner.get(OWNER_KEY)?.receipt?.view;
  // Other copies look where it has always been, so it moves only once its catalog has gone out of use.
  const stays = used && (previous !== undefined || tables.some(({ catalog }) => catalog === used.catalog));
  const view = stays ? used : tables[0] && receiptName(tables[0], projectId);
  return view && { view, previous, token: `${new Date().toISOString()} ${randomBytes(8).toString('hex')}` };
}

/** State must hold the receipt first, or a crash in between would leave it looking outdated. */
export async function leaveReceipt(trino: Trino, { view, token }: Receipt): Promise<void> {
  await trino.query(`CREATE OR REPLACE VIEW ${quoteTable(view)} AS SELECT ${quoteString(token)} AS token`);
}

async function readToken(trino: Trino, view: TableName): Promise<string | undefined> {
  try {
    return String((await trino.query(`SELECT token FROM ${quoteTable(view)}`)).rows[0]?.[0]);
  } catch (error) {
    if (isQueryError(error, 'TABLE_NOT_FOUND', 'SCHEMA_NOT_FOUND', 'CATALOG_NOT_FOUND')) return undefined;
    throw error;
  }
}

function timeOf(token: string): string {
  return token.replace(/ .*/, '');
}
