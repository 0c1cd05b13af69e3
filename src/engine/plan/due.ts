import { nextTick } from '../../project/cron.ts';
import type { Model } from '../../project/model.ts';
import { tableKey } from '../../sql/names.ts';
import type { Deployment, Environment, Load, PhysicalTable } from '../../state/records.ts';
import type { State } from '../../state/state-store.ts';
import { isMaterialized, keepsHistory } from '../kinds/traits.ts';
import { PROD } from '../names.ts';
import { fingerprint } from './definition.ts';
import { ALL_TIME } from './intervals.ts';
import { prodTables } from './placement.ts';
import { definitionOf, tableIn } from './plan.ts';
import { type Clock, scheduleLoads } from './schedule.ts';

export interface DueRequest {
  readonly state: State;
  readonly environment: Environment;
  readonly clock: Clock;
  /** Keys of the models that may load. */
  readonly selected: ReadonlySet<string>;
  /** Keys of the models that load their latest interval even though it is done. */
  readonly forced: ReadonlySet<string>;
}

export interface DueModel {
  readonly model: Model;
  readonly deployment: Deployment;
  readonly table?: PhysicalTable | undefined;
  readonly loads: readonly Load[];
  /**
   * Set where the table is also prod's, and a load here would not be the one that prod makes.
   * `detach`: copy it first. `leave`: only prod's run loads it.
   */
  readonly sharing?: 'detach' | 'leave' | undefined;
}

/** What `run` has to load, from the applied definitions. Pure. */
export function findDue({ state, environment, clock, selected, forced }: DueRequest): DueModel[] {
  const shared = environment.name === PROD ? new Set<string>() : prodTables(state);
  const models = Object.values(environment.release).map((deployment) => {
    const table = tableIn(state, deployment.table);
    const sharing =
      table && shared.has(tableKey(table.name)) ? sharingOf(deployment, table, state) : undefined;
    return { model: definitionOf(deployment, state).model, deployment, table, sharing };
  });
  const loads = scheduleLoads(
    models.map(({ model, table, sharing }) => {
      const loaded = table?.intervals ?? [];
      if (!selected.has(model.key) || sharing === 'leave') return { model, loaded, limit: ALL_TIME.start };
      const redo = forced.has(model.key) && model.kind.name !== 'SEED' ? 'latest' : undefined;
      return { model, loaded, limit: ALL_TIME.end, redo };
    }),
    clock,
  );
  return models.map((each) => ({ ...each, loads: loads.get(each.model.key) ?? [] }));
}

/** The next cron tick of any model that holds rows and has a schedule to follow. */
export function nextDue(models: readonly Model[], after: number): number | undefined {
  const ticks = models
    .filter(({ kind }) => isMaterialized(kind) && kind.name !== 'SEED')
    .map(({ schedule }) => nextTick(schedule, after));
  return ticks.length > 0 ? ticks.reduce((a, b) => Math.min(a, b)) : undefined;
}

function sharingOf(deployment: Deployment, table: PhysicalTable, state: State): DueModel['sharing'] {
  const own = definitionOf(deployment, state);
  if (keepsHistory(own.model.kind)) return 'detach';
  const prod = state.environments.get(PROD)?.release[table.model];
  const isSameLoad =
    prod?.version === deployment.version && fingerprint(definitionOf(prod, state)) === fingerprint(own);
  return isSameLoad ? undefined : 'leave';
}
