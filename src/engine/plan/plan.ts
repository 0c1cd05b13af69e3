import { isDeepStrictEqual } from 'node:util';
import { isSameData } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import type { Config } from '../../project/config/config.ts';
import { readersByKey } from '../../project/models/graph.ts';
import {
  hasIndependentWindows,
  isIncremental,
  isMaterialized,
  keepsHistory,
  rulesOf,
} from '../../project/models/kinds/model-kinds.ts';
import { PROD } from '../names.ts';
import type { Definition, Deployment, Environment, PhysicalTable, Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import { type Change, classifyChange, type ParentChange, withRenames } from './change.ts';
import { bindingOf, inputsOf, type Parent, versionOf } from './identity.ts';
import { ALL_TIME, subtract } from './intervals.ts';
import { type Placement, type PlacementContext, placeModel, reservedTables, tablesOf } from './placement.ts';
import { findRenames, type Renames, renamedTables, underNewNames } from './renames.ts';
import { withRollupLoads } from './rollups.ts';
import { type Clock, type LoadTarget, type Scheduled, scheduleLoads } from './schedule.ts';

export interface PlanRequest extends Omit<PlacementContext, 'baseline' | 'served'> {
  readonly config: Config;
  readonly clock: Clock;
  /** What the environment should hold, parents before children. */
  readonly definitions: readonly Definition[];
  /** Models whose columns Trino found to differ in more than their edits explain. */
  readonly unforeseen?: ReadonlySet<string>;
  /** By model key, the time that signals say is not ready. */
  readonly unready?: ReadonlyMap<string, readonly Interval[]>;
}

export interface Plan {
  readonly request: PlanRequest;
  /** Parents before children. */
  readonly models: readonly PlannedModel[];
  readonly byKey: ReadonlyMap<string, PlannedModel>;
  /** The keys of the models that read each table directly. */
  readonly readers: ReadonlyMap<string, readonly string[]>;
  readonly removed: readonly RemovedModel[];
  readonly renames: Renames;
}

interface PlacedModel {
  readonly definition: Definition;
  readonly before?: Definition | undefined;
  /** What the environment has for it now. */
  readonly deployed?: Deployment | undefined;
  readonly change: Change;
  readonly inputs: string;
  readonly version: string;
  readonly placement: Placement;
}

export interface PlannedModel extends PlacedModel, Scheduled {}

interface RemovedModel {
  readonly before: Definition;
  readonly deployed: Deployment;
}

/** What it takes to bring an environment to `definitions`. Pure: applying it is separate. */
export function planRelease(asked: PlanRequest): Plan {
  const { environment, definitions } = asked;
  const { baseline, removed, renames } = compareWithBaseline(asked);
  refuseDanglingReads(definitions, removed, renames);
  const tables = new Map([...asked.state.tables, ...renamedTables(asked.state, renames, environment)]);
  const state = { ...asked.state, tables };
  const request = { ...asked, state };
  const placed = placeAll({ ...request, baseline }, request, renames);
  const offLimits = reservedTables(state, environment);
  const scheduled = scheduleLoads(
    placed,
    (each) => ({
      ...loadTarget(each, request, offLimits),
      unready: request.unready?.get(each.definition.model.key),
    }),
    request.clock,
  );
  const models = withRollupLoads(
    scheduled,
    ({ definition, placement: { table } }) => ({
      definition,
      table,
      mayLoad: !!table && !offLimits.has(tableKey(table)),
    }),
    state,
  );
  const rebuilt = models.flatMap(({ needsRebuild, definition }) =>
    needsRebuild ? definition.model.key : [],
  );
  if (rebuilt.length > 0) return planRelease({ ...asked, detach: new Set([...request.detach, ...rebuilt]) });
  const byKey = new Map(models.map((planned) => [planned.definition.model.key, planned]));
  const readers = readersByKey(definitions.map(({ model }) => model));
  return { request, models, byKey, readers, removed, renames };
}

/** In the `baseline` that it gives, a renamed model stands under its new key. */
function compareWithBaseline(
  request: PlanRequest,
): Pick<Plan, 'removed' | 'renames'> & { baseline: Release } {
  const { state, environment, definitions } = request;
  const release = baselineOf(state, environment)?.release ?? {};
  const wanted = new Set(definitions.map(({ model }) => model.key));
  const gone = Object.entries(release)
    .filter(([key]) => !wanted.has(key))
    .map(([key, deployed]) => ({ key, deployed, before: definitionOf(deployed, state) }));
  const renames = findRenames(request, release, new Map(gone.map(({ key, before }) => [key, before])));
  const newKeys = new Map([...renames].map(([key, old]) => [old, key]));
  const moved = Object.entries(release).map(([key, deployed]) => [newKeys.get(key) ?? key, deployed]);
  return {
    baseline: Object.fromEntries(moved),
    removed: gone.filter(({ key }) => !newKeys.has(key)),
    renames,
  };
}

/** What a plan is compared with. A new environment starts from prod. */
export function baselineOf({ environments }: State, environment: string): Environment | undefined {
  return environments.get(environment) ?? environments.get(PROD);
}

export function definitionOf(deployment: Deployment, state: State): Definition {
  const definition = state.definitions.get(deployment.definition);
  if (!definition) throw new Error(`State has lost definition ${deployment.definition}.`);
  return definition;
}

export function tableIn(state: State, table: TableName | undefined): PhysicalTable | undefined {
  return table && state.tables.get(tableKey(table));
}

function refuseDanglingReads(
  definitions: readonly Definition[],
  removed: readonly RemovedModel[],
  renames: Renames,
): void {
  const gone = new Set([...removed.map(({ before }) => before.model.key), ...renames.values()]);
  for (const { model } of definitions) {
    const missing = model.reads.find((key) => gone.has(key));
    if (missing === undefined) continue;
    throw new UserError(`${model.key} reads ${missing}, which this plan would remove.`, {
      code: 'model-graph',
      place: model.place,
      fix: `Bring ${missing} back, or change this model to read something else.`,
    });
  }
}

function placeAll(
  given: Omit<PlacementContext, 'served'>,
  { definitions, config, unforeseen }: PlanRequest,
  renames: Renames,
): PlacedModel[] {
  const site = { ...given, served: new Set(tablesOf(given.baseline)) };
  const placed = new Map<string, PlacedModel & Parent & { readonly forReaders: ParentChange }>();
  for (const definition of definitions) {
    const { model } = definition;
    const { key, kind, reads } = model;
    const parents = reads.flatMap((parent) => placed.get(parent) ?? []);
    const deployed = site.baseline[key];
    const before = deployed && definitionOf(deployed, site.state);
    const parentChanges = parents.map(({ forReaders }) => forReaders);
    const columns = deployed?.columns ?? [];
    const context = { columns, parents: parentChanges, isUnforeseen: unforeseen?.has(key) ?? false };
    const comparable = before && underNewNames(before, definition, renames, config);
    const classified = withRenames(classifyChange(comparable, definition, context, config), model, renames);
    const inputs = inputsOf(definition, parents);
    const binding = bindingOf(parents);
    const placement = placeModel({ definition, inputs, change: classified, binding }, site);
    const history = keepsHistory(kind);
    const change =
      history && startsOtherHistory(placement, deployed, site.detach.has(key))
        ? { ...classified, impact: 'breaking' as const }
        : classified;
    const { table } = placement;
    if (table) site.served.add(tableKey(table));
    const version = versionOf(definition, inputs, table);
    const { impact, newSourceRows } = change;
    const forReaders = { model, columns, parents: parentChanges, impact, newSourceRows };
    placed.set(key, {
      definition,
      before,
      deployed,
      change,
      inputs,
      version,
      placement,
      table,
      binding,
      forReaders,
    });
  }
  return [...placed.values()];
}

/** Whether it goes on with the table that it has, although something upstream has changed. */
export function isKeptAcrossChange({ placement, deployed, inputs }: PlannedModel): boolean {
  return (
    placement.action === 'keep' &&
    deployed?.inputs !== inputs &&
    isDeepStrictEqual(placement.table, deployed?.table)
  );
}

/** Whether readers will find other rows than before, whatever became of the model's own text. */
function startsOtherHistory(
  placement: Placement,
  deployed: Deployment | undefined,
  detached: boolean,
): boolean {
  if (placement.action === 'copy' && (detached || placement.refresh)) return true;
  const origin = placement.action === 'copy' ? placement.source.name : placement.table;
  return !isSameData([origin], [deployed?.table]);
}

/** An edit to a model that keeps history applies from the next interval on. */
export function frozenUntil({ placement, change: { category } }: PlacedModel): number | undefined {
  if (!('source' in placement)) return undefined;
  return category && category !== 'metadata' && category !== 'renamed'
    ? placement.source.reached
    : placement.source.frozenUntil;
}

function loadTarget(placed: PlacedModel, request: PlanRequest, offLimits: ReadonlySet<string>): LoadTarget {
  const {
    placement,
    definition: { model },
  } = placed;
  const replaced = tableIn(request.state, placed.deployed?.table);
  if (placement.action === 'create') {
    return {
      model,
      firstLoaded: replaced?.began,
      revisions: replaced?.revisions,
      unchanged: replaced?.intervals,
      loaded: [],
      limit: ALL_TIME.end,
      redo: isIncremental(model.kind) ? undefined : 'all',
    };
  }
  const table = placement.action === 'keep' ? tableIn(request.state, placement.table) : placement.source;
  const restated = request.restate.get(model.key);
  const known = {
    model,
    firstLoaded: table?.began ?? replaced?.began,
    revisions: table?.revisions,
    replaces:
      table !== replaced && placement.action === 'keep' && placed.change.impact !== 'breaking'
        ? replaced?.revisions
        : undefined,
    frozenUntil: frozenUntil(placed) ?? table?.frozenUntil,
    loaded: subtract(table?.intervals ?? [], restated ? [restated] : []),
    // New intervals are for `run`. A plan only makes sure that readers lose no time that they had.
    limit: Math.max(table?.reached ?? 0, replaced?.reached ?? 0),
  };
  if (placement.action === 'copy') {
    const redo = rulesOf(model.kind).schedule.due === 'later' ? 'latest' : 'all';
    return { ...known, redo: placement.refresh ? redo : undefined };
  }
  if (!table || !isMaterialized(model.kind) || offLimits.has(tableKey(table.name))) {
    return { ...known, limit: ALL_TIME.start };
  }
  if (!restated) return known;
  return {
    ...known,
    restatedFrom: restated.start,
    // Other kinds are restated whole, and their readers only in the range that was asked for.
    unchanged: hasIndependentWindows(model.kind) ? [] : table.intervals,
    redo: isIncremental(model.kind) ? undefined : 'all',
  };
}
