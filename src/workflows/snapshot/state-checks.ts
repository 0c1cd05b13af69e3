import { loadSuspects } from '../cluster/suspects.ts';
import { requireStateInProject } from '../engine/writer.ts';
import { UserError } from '../errors.ts';
import type { Config } from '../project/config.ts';
import { isHosted } from '../stack/catalogs.ts';
import { duckDbState } from '../state/duckdb-state.ts';
import { OWNER_KEY } from '../state/records.ts';
import type { State } from '../state/state-store.ts';

/** Refuses a state file that cannot be opened, or that another project keeps its own state in. */
export async function readOwnState(config: Config, projectId: string): Promise<State> {
  const store = duckDbState(config.statePath);
  const state = await store.read().finally(() => store.close());
  const owner = state.owner.get(OWNER_KEY);
  if (owner && owner.projectId !== projectId) await requireStateInProject(config);
  return state;
}

/** A restore would rewind the state of such a model and not its table, and `plan` would never notice. */
export async function refuseUnhostedModels({ root }: Config, { tables }: State): Promise<void> {
  const unhosted = (await loadSuspects(root)).catalogs.filter(({ catalog }) => !isHosted(catalog));
  const outside = [...tables.values()].find(({ name }) =>
    unhosted.some(({ catalog }) => catalog.name === name.catalog),
  );
  if (!outside) return;
  throw new UserError(
    `${outside.model} is built in a catalog that ldk does not host, so a snapshot cannot hold its rows.`,
    { fix: `Make ${outside.name.catalog} a local catalog in ldk.yaml, or do without snapshots.` },
  );
}
