import { randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { sep } from 'node:path';
import { digest } from '../digest.ts';
import { UserError } from '../errors.ts';
import { type TableName, tableKey } from '../sql/names.ts';
import { type Ledger, openLedger } from '../state/ledger.ts';
import { OWNER_KEY, type Owner } from '../state/records.ts';
import { put, type State, type StateChange } from '../state/state-store.ts';
import type { Trino } from '../trino/trino.ts';
import { publicViews } from './plan/swap.ts';
import { requireLatestState } from './receipt.ts';
import { listNeighbours } from './warehouse.ts';
import type { Workspace } from './workspace.ts';

/** A workspace in the hands of the one command that holds the lock. */
export interface Writer extends Workspace {
  readonly ledger: Ledger;
  readonly owner: Owner;
  /** What stood in ldk's schemas when the command began, by key. */
  readonly inventory: ReadonlyMap<string, TableName>;
  /** Whether the last command that wrote did not reach its end. */
  readonly resumed: boolean;
}

export async function openWriter(workspace: Workspace): Promise<Writer> {
  const ledger = await ownLedger(workspace);
  const owner = ledger.state.owner.get(OWNER_KEY) ?? {
    projectId: workspace.projectId,
    stateId: randomUUID(),
    writing: false,
  };
  const inventory = await takeInventory(workspace.trino, ledger.state);
  refuseOtherCluster(workspace, owner, ledger.state, inventory);
  await requireLatestState(workspace.trino, ledger.state);
  const trino = workspace.trino.withSession({
    source: queryTag(owner),
    properties: workspace.config.sessionProperties,
  });
  return {
    ...workspace,
    projectId: owner.projectId,
    trino,
    ledger,
    owner,
    inventory,
    resumed: owner.writing,
  };
}

/** The owner's record as it now stands, with these facts. */
export function ownerChange({ ledger, owner }: Writer, facts: Partial<Owner> = {}): StateChange {
  return put('owner', OWNER_KEY, { ...(ledger.state.owner.get(OWNER_KEY) ?? owner), ...facts });
}

/** The source of every statement that a writer of this state sends. */
export function queryTag({ stateId }: Owner): string {
  return `ldk-writer-${stateId}`;
}

/** The state with only those tables that can be read, and the keys of those that should be there but are not. */
export function usableState({ ledger, inventory }: Writer): { state: State; vanished: Set<string> } {
  const complete = [...ledger.state.tables].filter(([, table]) => table.complete);
  return {
    state: { ...ledger.state, tables: new Map(complete.filter(([key]) => inventory.has(key))) },
    vanished: new Set(complete.map(([key]) => key).filter((key) => !inventory.has(key))),
  };
}

/** Local state that came with a copied folder describes another project's warehouse. A gateway's serves every clone. */
async function ownLedger({ store, projectId, progress, config }: Workspace): Promise<Ledger> {
  // A gateway's is created by the first write, once the user has agreed to it.
  if (config.remote) return openLedger(store);
  await store.migrate();
  const ledger = await openLedger(store);
  const owner = ledger.state.owner.get(OWNER_KEY);
  if (!owner || owner.projectId === projectId) return ledger;
  await requireStateInProject(config);
  await store.erase();
  progress.note('This state was copied from another project, so the models are built afresh.');
  await store.migrate();
  return openLedger(store);
}

/** For state that bears another project's id: a file inside the folder is a copy, and one outside is shared. */
export async function requireStateInProject({ root, statePath }: Workspace['config']): Promise<void> {
  if ((await realpath(statePath)).startsWith((await realpath(root)) + sep)) return;
  throw new UserError('This state file belongs to another ldk project.', {
    place: { file: statePath },
    fix: "Point state_connection's `database` at a file inside this project.",
  });
}

/** One cluster may have several addresses, so another address counts only if none of the tables is there. */
function refuseOtherCluster(
  { remote, config }: Workspace,
  { cluster }: Owner,
  { tables }: State,
  inventory: Writer['inventory'],
): void {
  if (!remote || cluster === undefined || cluster === digest(remote.url)) return;
  const built = [...tables].filter(([, { complete }]) => complete);
  if (built.length === 0 || built.some(([key]) => inventory.has(key))) return;
  throw new UserError(
    `The state of the gateway ${config.gateway} describes another cluster: ${remote.url} shows none of its tables.`,
    {
      place: config.connectionYaml.at('host').place,
      fix: 'Correct the host, or give each cluster a gateway of its own.',
    },
  );
}

async function takeInventory(trino: Trino, { tables, environments }: State): Promise<Map<string, TableName>> {
  const known = [
    ...[...tables.values()].map(({ name }) => name),
    ...[...environments.values()].flatMap(({ name, release }) => [...publicViews(name, release).values()]),
  ];
  return new Map((await listNeighbours(trino, known)).map((name) => [tableKey(name), name]));
}

/** Models that read a fixture take its version into their fingerprint, so the next plan refreshes them. */
export async function recordFixtures(
  writer: Writer,
  versions: Readonly<Record<string, string>>,
): Promise<void> {
  const { ledger } = writer;
  const changes = Object.entries(versions)
    .filter(([key, version]) => ledger.state.fixtures.get(key) !== version)
    .map(([key, version]) => put('fixtures', key, version));
  if (changes.length > 0) await ledger.record([ownerChange(writer), ...changes]);
}
