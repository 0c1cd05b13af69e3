import { inEnvironment } from '../../core/command-text.ts';
import { UserError } from '../../core/errors.ts';
import { tableKey } from '../../core/sql/names.ts';
import { didYouMean } from '../../core/words.ts';
import type { Config } from '../../project/config/config.ts';
import { fixtureKeys } from '../../project/fixtures.ts';
import { inDependencyOrder, upstreamOf } from '../../project/models/graph.ts';
import type { Model } from '../../project/models/model.ts';
import { type CachedForModel, withModelFacts } from '../../project/models/model-cache.ts';
import { findTable, selectModels } from '../../project/models/select.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import { PROD } from '../names.ts';
import { defineModel, fingerprint } from '../plan/definition.ts';
import { ALL_TIME } from '../plan/intervals.ts';
import { reservedTables } from '../plan/placement.ts';
import { baselineOf, definitionOf } from '../plan/plan.ts';
import { planRestatement, type Restatement } from '../plan/restatement.ts';
import { salted } from '../plan/salt.ts';
import type { Clock } from '../plan/schedule.ts';
import { type Definition, type Environment, OWNER_KEY, type Owner, type Release } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import type { Writer } from '../writer.ts';
import type { CheckedProject } from './checked-project.ts';
import { appliedLayer, baselineLayer, selectedLayer } from './layer-plan.ts';
import type { Goal } from './prepare.ts';
import { rollupModels } from './rollup-models.ts';

export interface Destination {
  readonly environment: string;
  readonly clock: Clock;
}

export interface RestatementGoal extends Goal, Omit<Restatement, 'restate'> {
  /** The keys that each selector names. */
  readonly selections: ReadonlyMap<string, readonly string[]>;
}

/** The project's files. With selectors, every other model stays as it was applied, as do the keys and files in `held`. */
export function goalFromFiles(
  writer: Writer,
  checked: CheckedProject,
  selectors: readonly string[],
  destination: Destination,
  held: ReadonlySet<string> = new Set(),
): Goal {
  const { ledger, config, owner } = writer;
  const { environment } = destination;
  const goal = writtenGoal(writer, checked, selectors, destination, held);
  const rollups = rollupModels(goal.definitions, goal.semantic.drafts, () => ({
    drafts: baselineLayer(ledger.state, environment).drafts,
    definitions: appliedDefinitions(baselineOf(ledger.state, environment)?.release ?? {}, ledger.state),
  })).filter(({ key }) => !held.has(key));
  return {
    ...goal,
    definitions: [...goal.definitions, ...defineModels(rollups, config, ledger.state, environment, owner)],
  };
}

/** Without the models of rollups. */
function writtenGoal(
  { ledger: { state }, config, owner }: Writer,
  { project: { models }, drafts }: CheckedProject,
  selectors: readonly string[],
  destination: Destination,
  held: ReadonlySet<string>,
): Goal & Required<Pick<Goal, 'semantic'>> {
  refuseDeletedFixtures(models, config, state);
  const local = defineModels(models, config, state, destination.environment, owner);
  if (selectors.length + held.size === 0) return { ...destination, definitions: local, semantic: { drafts } };
  const baseline = baselineOf(state, destination.environment);
  const applied = writtenDefinitions(baseline?.release ?? {}, state);
  const known = new Map([...applied, ...local].map(({ model }) => [model.key, model]));
  const selected =
    selectors.length > 0 ? selectModels([...known.values()], selectors, config) : [...known.keys()];
  const unbuiltParents = [...upstreamOf(models, selected)].filter((key) => !baseline?.release[key]);
  const isHeld = (key: string): boolean => held.has(key) || held.has(known.get(key)?.place.file ?? '');
  const taken = new Set([...selected, ...unbuiltParents].filter((key) => !isHeld(key)));
  const mixed = [
    ...applied.filter(({ model }) => !taken.has(model.key)),
    ...local.filter(({ model }) => taken.has(model.key)),
  ];
  const ordered = inDependencyOrder(mixed.map((definition) => ({ ...definition.model, definition })));
  const semantic = selectedLayer(baselineLayer(state, destination.environment).drafts, drafts, taken);
  return { ...destination, definitions: ordered.map(({ definition }) => definition), semantic };
}

/** Until such a fixture's table is dropped, a plan that only explains would pass here and nowhere else. */
function refuseDeletedFixtures(models: readonly Model[], { root }: Config, { fixtures }: State): void {
  if (fixtures.size === 0) return;
  const present = fixtureKeys(root);
  for (const { key, reads, place } of models) {
    const gone = reads.find((table) => fixtures.has(table) && !present.has(table));
    if (gone === undefined) continue;
    throw new UserError(`${key} reads ${gone}, whose fixture has been deleted.`, {
      code: 'fixture',
      place,
      fix: 'Bring the file back, or run `ldk up`, which drops its table.',
    });
  }
}

/** The applied definitions, with some of their time loaded again. */
export function restatementGoal(
  { ledger: { state }, config }: Writer,
  selectors: readonly string[],
  allowed: ReadonlySet<string>,
  { environment, clock }: Destination,
): RestatementGoal {
  const { release } = requireEnvironment(state, environment);
  const definitions = appliedDefinitions(release, state);
  const models = definitions.map(({ model }) => model);
  const selections = new Map(
    selectors.map((selector) => [
      selector,
      /^[\w".]+$/.test(selector) && tryTableName(selector, config.catalog)
        ? [findTable(models, selector, config.catalog)]
        : [...selectModels(models, [selector], config)],
    ]),
  );
  const named = new Map([...selections.values()].flat().map((key) => [key, clock.range]));
  const prods = reservedTables(state, environment);
  const shared = new Set(
    Object.entries(release).flatMap(([key, { table }]) => (table && prods.has(tableKey(table)) ? [key] : [])),
  );
  const restatement = planRestatement({ models, named, allowed, shared });
  // The range says what is cleared. All that is cleared must be loaded again.
  return {
    ...restatement,
    selections,
    environment,
    definitions,
    keepsViews: true,
    clock: { ...clock, range: ALL_TIME },
  };
}

/** The release before the last plan. */
export function rollbackGoal(
  state: State,
  { previous, previousLayer, name }: Environment,
  clock: Clock,
): Goal {
  if (!previous) {
    throw new UserError(`${name} has no earlier plan to return to.`, {
      code: 'no-plan',
      fix: 'Edit the models and run `ldk plan`.',
    });
  }
  const semantic = { drafts: appliedLayer(state, previousLayer).drafts };
  return {
    environment: name,
    clock,
    definitions: appliedDefinitions(previous, state),
    restoring: previous,
    semantic,
  };
}

export function appliedDefinitions(release: Release, state: State): Definition[] {
  return Object.values(release).map((deployment) => definitionOf(deployment, state));
}

/** Those that model files stand behind. */
export function writtenDefinitions(release: Release, state: State): Definition[] {
  return appliedDefinitions(release, state).filter(({ model }) => !model.isRollup);
}

/** The project's `defaultEnvironment` only words the advice, which `withRecordedWriter` also does for its commands. */
export function requireEnvironment(
  { environments }: State,
  name: string,
  defaultEnvironment: string = PROD,
): Environment {
  const environment = environments.get(name);
  if (environment) return environment;
  throw new UserError(`No plan has been applied to the environment ${name}.`, {
    code: 'no-plan',
    fix:
      didYouMean(name, environments.keys()) +
      inEnvironment('Run `ldk plan` first.', name, defaultEnvironment),
  });
}

/** Keys of the models whose files would make a plan change something. */
export function unappliedModels(
  { ledger: { state }, config }: { readonly ledger: { readonly state: State }; readonly config: Config },
  local: readonly Model[],
  environment: string,
): string[] {
  const before = fingerprints(writtenDefinitions(requireEnvironment(state, environment).release, state));
  const after = fingerprints(defineModels(local, config, state, environment));
  return [...new Set([...after.keys(), ...before.keys()])].filter(
    (key) => before.get(key) !== after.get(key),
  );
}

export function defineModels(
  models: readonly Model[],
  config: Config,
  state: State,
  environment: string,
  owner: Owner | undefined = state.owner.get(OWNER_KEY),
): Definition[] {
  const plugins = state.owner.get(OWNER_KEY)?.plugins?.current || undefined;
  const release = baselineOf(state, environment)?.release ?? {};
  const defineAll = (cached: CachedForModel<Omit<Definition, 'model'>>): Definition[] =>
    models.map((model) => {
      const deployed = release[model.key];
      const inputs = [environment, plugins, model.reads.map((table) => state.fixtures.get(table))];
      const digests = cached(model, inputs, () => {
        const { id, data, metadata } = defineModel(model, config, state.fixtures, environment, plugins);
        return { id, data, metadata };
      });
      return salted({ ...digests, model }, owner, deployed && definitionOf(deployed, state));
    });
  // The cache holds a whole project's, and one model is not worth reading it.
  return models.length > 1
    ? withModelFacts('definitions', config.root, defineAll)
    : defineAll((_model, _inputs, compute) => compute());
}

function fingerprints(definitions: readonly Definition[]): Map<string, string> {
  return new Map(definitions.map((definition) => [definition.model.key, fingerprint(definition)]));
}
