import { loadProjectInputs } from '../../cluster/readiness/project-inputs.ts';
import { isHosted } from '../../cluster/render/catalogs.ts';
import { UserError } from '../../core/errors.ts';
import { duckDbState } from '../../engine/state/duckdb-state.ts';
import { OWNER_KEY } from '../../engine/state/records.ts';
import type { State } from '../../engine/state/state-store.ts';
import { requireStateInProject } from '../../engine/writer.ts';
import type { Config } from '../../project/config/config.ts';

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
  const unhosted = (await loadProjectInputs(root)).catalogs.filter(({ catalog }) => !isHosted(catalog));
  const outside = [...tables.values()].find(({ name }) =>
    unhosted.some(({ catalog }) => catalog.name === name.catalog),
  );
  if (!outside) return;
  throw new UserError(
    `${outside.model} is built in a catalog that ldk does not host, so a snapshot cannot hold its rows.`,
    {
      code: 'snapshot',
      fix: `Make ${outside.name.catalog} a local catalog in ldk.yaml, or do without snapshots.`,
    },
  );
}
