import type { Interval } from '../../core/sql/macro-context.ts';
import { type Column, type TableName, tableKey } from '../../core/sql/names.ts';
import type { Config } from '../../project/config/config.ts';
import {
  accumulates,
  hasIndependentWindows,
  isEmbedded,
  isView,
  rulesOf,
} from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { PROD, physicalName } from '../names.ts';
import type { Definition, Deployment, Owner, PhysicalTable, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import type { Change } from './change.ts';
import { viewBuildKey } from './identity.ts';

/** Which table serves a model, and what must be done to it first. */
export type Placement =
  /** It is built already. An unchanged EMBEDDED model has no table. */
  | { readonly action: 'keep'; readonly table?: TableName | undefined; readonly columns: readonly Column[] }
  | { readonly action: 'create'; readonly table?: TableName }
  /** A table that keeps history stays, and gains any new columns. */
  | { readonly action: 'extend'; readonly table: TableName; readonly source: PhysicalTable }
  /** History moves to a new table, and the old one is left as it is. */
  | {
      readonly action: 'copy';
      readonly table: TableName;
      readonly source: PhysicalTable;
      readonly refresh: boolean;
    };

export interface PlacementContext {
  readonly environment: string;
  readonly owner: Owner;
  readonly config: Config;
  /** Its `tables` are only those that are complete and still in the warehouse. */
  readonly state: State;
  /** Keys that a new table must not take, such as those of tables that have gone, or that state does not know. */
  readonly taken: ReadonlySet<string>;
  /** What the plan is compared with: the environment's release, or prod's for a new one. */
  readonly baseline: Release;
  /** The keys of the baseline's tables, and of those that this plan has given to a model so far. */
  readonly served: ReadonlySet<string>;
  /** For a rollback, the release that is being restored. */
  readonly restoring?: Release | undefined;
  /** The time to load again, by model key. */
  readonly restate: ReadonlyMap<string, Interval>;
  /** Models that must move to a table of their own: a copy of their history, or else a rebuild. */
  readonly detach: ReadonlySet<string>;
}

interface Candidate {
  readonly definition: Definition;
  readonly inputs: string;
  readonly change: Change;
  /** Changes whenever a table that the model reads does. */
  readonly binding: string;
}

interface Deployed extends Deployment {
  readonly physical: PhysicalTable;
}

export function placeModel(candidate: Candidate, site: PlacementContext): Placement {
  const { model } = candidate.definition;
  if (isEmbedded(model.kind)) return placeEmbedded(candidate, site);
  if (isView(model.kind)) return placeView(candidate, site);
  const { isCumulative, isKept } = rulesOf(model.kind).history;
  // Its batches add up, so in place readers would see it shrink to the first one, and its query would see the old rows.
  const isRestated = site.restate.has(model.key);
  const startsOver = isKept ? isRestated && model.readsItself : isRestated || site.detach.has(model.key);
  if (isCumulative && startsOver) return createTable(candidate, site);
  return continueHistory(candidate, site) ?? reuseTable(candidate, site) ?? createTable(candidate, site);
}

/** The tables that `environment` must leave to prod, which serves them now or would after a rollback. */
export function reservedTables(state: State, environment: string): Set<string> {
  const prod = environment === PROD ? undefined : state.environments.get(PROD);
  return new Set([...tablesOf(prod?.release), ...tablesOf(prod?.previous)]);
}

export function tablesOf(release: Release | undefined): string[] {
  return Object.values(release ?? {}).flatMap(({ table }) => (table ? [tableKey(table)] : []));
}

function placeEmbedded({ definition, inputs }: Candidate, { baseline }: PlacementContext): Placement {
  const deployed = baseline[definition.model.key];
  return deployed?.inputs === inputs ? { action: 'keep', columns: deployed.columns } : { action: 'create' };
}

/** A view's text names its parents' tables, so it is never shared across a change of those. */
function placeView(
  { definition, inputs, binding }: Candidate,
  { owner, state, config }: PlacementContext,
): Placement {
  const table =
    state.builds.get(viewBuildKey(inputs, binding))?.table ??
    physicalName(definition.model.name, owner, [inputs, binding], config.viewNaming);
  const built = state.tables.get(tableKey(table));
  return built ? { action: 'keep', table, columns: built.columns } : { action: 'create', table };
}

function continueHistory(candidate: Candidate, site: PlacementContext): Placement | undefined {
  const { definition, inputs, change } = candidate;
  const { model } = definition;
  const [own, prod] = [site.baseline, site.state.environments.get(PROD)?.release].map((release) => {
    const deployed = deployedIn(release, model.key, site);
    const before = deployed && site.state.definitions.get(deployed.definition);
    return before && continuesHistory(before.model, model) ? { ...deployed, before } : undefined;
  });
  const unchanged =
    [own, prod].find((each) => each?.inputs === inputs) ?? (change.impact === 'none' ? own : undefined);
  const detach = site.detach.has(model.key);
  if (unchanged && !detach) return { action: 'keep', table: unchanged.table, columns: unchanged.columns };
  const from = unchanged ?? own ?? prod;
  if (!from) return undefined;
  const source = from.physical;
  // Reloading a forward-only window would delete the rows that the source no longer has.
  const canRefresh = !hasIndependentWindows(model.kind) && !accumulates(model.kind);
  const refresh = change.newSourceRows && !site.restoring && canRefresh;
  const sameLayout = ['partitioning', 'physical properties'].every(
    (aspect) => from.before.data[aspect] === definition.data[aspect],
  );
  if (site.environment === PROD && sameLayout && !refresh && !detach) {
    return { action: 'extend', table: source.name, source };
  }
  return {
    action: 'copy',
    table: unusedName(candidate, site, [source.name, site.environment]),
    source,
    refresh,
  };
}

/** Whether rows written under `before` mean the same under `after`, so that `after` can add to them. */
function continuesHistory(before: Model, after: Model): boolean {
  const { isKept, rowMeaning } = rulesOf(after.kind).history;
  return isKept && rowMeaning === rulesOf(before.kind).history.rowMeaning;
}

function reuseTable(
  { definition, inputs, change }: Candidate,
  site: PlacementContext,
): Placement | undefined {
  const { key } = definition.model;
  const current = deployedIn(site.baseline, key, site);
  const restored = deployedIn(site.restoring, key, site);
  const build = site.state.builds.get(inputs);
  const built = build && site.state.tables.get(tableKey(build.table));
  // The model that it was built for may have taken it to another name.
  const isAnothers = built && built !== current?.physical && site.served.has(tableKey(built.name));
  const reusable = [
    restored?.inputs === inputs ? restored : undefined,
    current?.inputs === inputs || change.impact === 'none' ? current : undefined,
    built && !isAnothers ? build : undefined,
  ].find((each) => each !== undefined);
  return reusable && { action: 'keep', table: reusable.table, columns: reusable.columns };
}

function createTable(candidate: Candidate, site: PlacementContext): Placement {
  return { action: 'create', table: unusedName(candidate, site, []) };
}

/** A table that keeps history outlives the inputs that named it, so a name may be taken. */
function unusedName(
  { definition, inputs }: Candidate,
  { owner, state, taken, config }: PlacementContext,
  origin: unknown,
): TableName {
  for (let attempt = 0; ; attempt += 1) {
    const name = physicalName(definition.model.name, owner, [inputs, origin, attempt], config.viewNaming);
    if (!state.tables.has(tableKey(name)) && !taken.has(tableKey(name))) return name;
  }
}

function deployedIn(
  release: Release | undefined,
  key: string,
  { state }: PlacementContext,
): Deployed | undefined {
  const deployment = release?.[key];
  const physical = deployment?.table && state.tables.get(tableKey(deployment.table));
  return deployment && physical ? { ...deployment, physical } : undefined;
}
