import { randomBytes } from 'node:crypto';
import { shellWord } from '../../core/command-text.ts';
import { UserError } from '../../core/errors.ts';
import { quoteSchema, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { receiptName } from '../names.ts';
import { OWNER_KEY, type Receipt } from '../state/records.ts';
import type { State, StateStore } from '../state/state-store.ts';

// A copy of a gateway's state has the same ids as the original, so the marks on views and tables cannot tell the two
// apart. Each write therefore leaves a new receipt both in state and on the cluster, and only one copy can match it.

/** Refuses state that another copy of it has overtaken. Gives what the receipt's view holds, if it is there. */
export async function requireLatestState(trino: Trino, state: State): Promise<string | undefined> {
  const receipt = receiptIn(state);
  if (!receipt) return undefined;
  const found = await readToken(trino, receipt.view).catch(explainDenial(receipt.view));
  if (isForeign(found, receipt)) throw outdated(receipt.view, found, receipt);
  return found;
}

/** For a reader, who has no lock. One who may not read the receipt cannot tell, and goes on. */
export async function requireLatestStore(trino: Trino, store: StateStore): Promise<void> {
  const look = async (): Promise<UserError | undefined> => {
    const receipt = receiptIn(await store.read());
    if (!receipt) return undefined;
    const found = await readToken(trino, receipt.view).catch((error: unknown) => {
      if (isQueryError(error, 'PERMISSION_DENIED')) return undefined;
      throw error;
    });
    return isForeign(found, receipt) ? outdated(receipt.view, found, receipt) : undefined;
  };
  // A team-mate who shares the state may have written between the two reads.
  const refusal = (await look()) && (await look());
  if (refusal) throw refusal;
}

/** The receipt for a write that is about to be made. `tables` are the project's, built or planned. */
export async function nextReceipt(
  trino: Trino,
  state: State,
  projectId: string,
  tables: readonly TableName[],
): Promise<Receipt | undefined> {
  const last = receiptIn(state);
  const previous = await requireLatestState(trino, state);
  const token = `${new Date().toISOString()} ${randomBytes(8).toString('hex')}`;
  // Other copies look where it has always been, even once the janitor has emptied that schema.
  if (last && previous !== undefined) return { view: last.view, previous, token };
  const places = [
    ...new Map(tables.map((name) => [quoteSchema(name), receiptName(name, projectId)])).values(),
  ];
  // A copy that had no receipt on the cluster either may have left its first in any of these.
  for (const place of places) {
    const found = await readToken(trino, place).catch(explainDenial(place));
    if (found !== undefined) throw outdated(place, found, last);
  }
  const view = last && keepsPlace(last, places) ? last.view : places[0];
  return view && { view, token };
}

/** State must hold the receipt first, or a crash in between would leave it looking outdated. */
export async function leaveReceipt(trino: Trino, { view, token }: Receipt): Promise<void> {
  await trino
    .query(`CREATE OR REPLACE VIEW ${quoteTable(view)} AS SELECT ${quoteString(token)} AS token`)
    .catch(explainDenial(view));
}

/** For a view that is not there. One that was dropped is put back, where other copies look. One never seen may move. */
function keepsPlace({ view, previous }: Receipt, places: readonly TableName[]): boolean {
  const wasSeen = previous !== undefined;
  return places.some(
    ({ catalog, schema }) => catalog === view.catalog && (wasSeen || schema === view.schema),
  );
}

function receiptIn({ owner }: State): Receipt | undefined {
  return owner.get(OWNER_KEY)?.receipt;
}

function isForeign(found: string | undefined, { token, previous }: Receipt): found is string {
  return found !== undefined && found !== token && found !== previous;
}

async function readToken(trino: Trino, view: TableName): Promise<string | undefined> {
  try {
    return String((await trino.query(`SELECT token FROM ${quoteTable(view)}`)).rows[0]?.[0]);
  } catch (error) {
    if (isQueryError(error, 'TABLE_NOT_FOUND', 'SCHEMA_NOT_FOUND', 'CATALOG_NOT_FOUND')) return undefined;
    throw error;
  }
}

function explainDenial(view: TableName): (error: unknown) => never {
  return (error) => {
    if (!isQueryError(error, 'PERMISSION_DENIED')) throw error;
    throw new UserError(`This user may not use ${tableKey(view)}, the receipt of the project's last write.`, {
      code: 'permission',
      details: [error.message, ...error.details],
      fix: "Ask the cluster's operators for the rights to select from that view, and to create and replace it.",
      cause: error,
    });
  };
}

function outdated(view: TableName, found: string, own: Receipt | undefined): UserError {
  const drop = shellWord(`DROP VIEW ${quoteTable(view)}`);
  const ownWrite = own ? `last wrote at ${timeOf(own.token)}` : 'has no receipt';
  return new UserError(
    "This gateway's state is outdated: another copy of it has written to the cluster since.",
    {
      code: 'state-mismatch',
      details: [`This state ${ownWrite}, and the other wrote at ${timeOf(found)}.`],
      fix: `Work with that copy, or put it in place of this one. If it is lost, \`ldk sql ${drop}\` lets this state replace what it published.`,
    },
  );
}

function timeOf(token: string): string {
  return token.replace(/ .*/, '');
}
