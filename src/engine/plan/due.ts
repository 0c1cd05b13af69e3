import type { Interval } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import { nextTick } from '../../project/models/cron.ts';
import { hasSchedule, keepsHistory, seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { PROD } from '../names.ts';
import type { Deployment, Environment, PhysicalTable } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import { nextRestatement } from './auto-restatement.ts';
import { fingerprint } from './definition.ts';
import { ALL_TIME } from './intervals.ts';
import { reservedTables } from './placement.ts';
import { definitionOf, tableIn } from './plan.ts';
import { withRollupLoads } from './rollups.ts';
import { type Clock, type Scheduled, scheduleLoads } from './schedule.ts';

interface DueRequest {
  readonly state: State;
  readonly environment: Environment;
  readonly clock: Clock;
  /** The real time, which the clock's execution time may be ahead of. */
  readonly now: number;
  /** Keys of the models that may load. */
  readonly selected: ReadonlySet<string>;
  /** Keys of the models that load their latest interval even though it is done. */
  readonly forced: ReadonlySet<string>;
  /** By model key, the time that signals say is not ready. */
  readonly unready?: ReadonlyMap<string, readonly Interval[]>;
}

export interface DueModel extends Scheduled {
  readonly model: Model;
  readonly deployment: Deployment;
  readonly table?: PhysicalTable | undefined;
  readonly isSelected: boolean;
  /**
   * Set where the table is also prod's, and a load here would not be the one that prod makes.
   * `detach`: copy it first. `leave`: only prod's run loads it.
   */
  readonly sharing?: 'detach' | 'leave' | undefined;
}

/** What `run` has to load, from the applied definitions. Pure. */
export function findDue(request: DueRequest): DueModel[] {
  const { state, environment, clock, selected, forced } = request;
  const shared = reservedTables(state, environment.name);
  const unlikeProd = shared.size > 0 ? modelsUnlikeProd(request) : new Set<string>();
  const models = Object.values(environment.release).map((deployment) => {
    const { model } = definitionOf(deployment, state);
    const table = tableIn(state, deployment.table);
    const ifShared = keepsHistory(model.kind) ? 'detach' : unlikeProd.has(model.key) ? 'leave' : undefined;
    return {
      model,
      deployment,
      table,
      isSelected: selected.has(model.key),
      sharing: table && shared.has(tableKey(table.name)) ? ifShared : undefined,
    } as const;
  });
  const scheduled = scheduleLoads(
    models,
    ({ model, table, isSelected, sharing }) => {
      const { intervals = [], began, revisions, frozenUntil } = table ?? {};
      const known = { model, loaded: intervals, firstLoaded: began, revisions, frozenUntil };
      if (!isSelected || sharing === 'leave') return { ...known, limit: ALL_TIME.start };
      const redo = forced.has(model.key) && !seedOf(model.kind) ? 'latest' : undefined;
      return { ...known, limit: ALL_TIME.end, redo, unready: request.unready?.get(model.key) };
    },
    clock,
  );
  return withRollupLoads(
    scheduled,
    ({ deployment, sharing }) => ({
      definition: definitionOf(deployment, state),
      table: deployment.table,
      mayLoad: sharing !== 'leave',
    }),
    state,
  );
}

/** The next cron tick of any model that holds rows and has a schedule to follow. */
export function nextDue(models: readonly Model[], after: number): number | undefined {
  const ticks = models
    .filter(({ kind }) => hasSchedule(kind))
    .map((model) => Math.min(nextTick(model.schedule, after), nextRestatement(model, after) ?? Infinity));
  return ticks.length > 0 ? ticks.reduce((a, b) => Math.min(a, b)) : undefined;
}

/** The models that this run would not load just as prod's run would. */
function modelsUnlikeProd({ state, environment, clock, now, forced }: DueRequest): Set<string> {
  const prod = state.environments.get(PROD)?.release ?? {};
  const isOrdinary = forced.size === 0 && !clock.ignoreCron && clock.executionTime <= now;
  const unlike = new Set<string>();
  for (const [key, deployment] of Object.entries(environment.release)) {
    const own = definitionOf(deployment, state);
    const twin = prod[key];
    const isSame =
      twin?.version === deployment.version && fingerprint(definitionOf(twin, state)) === fingerprint(own);
    if (!isOrdinary || !isSame || own.model.reads.some((parent) => unlike.has(parent))) unlike.add(key);
  }
  return unlike;
}
