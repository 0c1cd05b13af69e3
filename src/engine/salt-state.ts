import { tableKey } from '../core/sql/names.ts';
import { isView } from '../project/models/kinds/model-kinds.ts';
import { bindingOf, inputsOf, type Parent, versionOf, viewBuildKey } from './plan/identity.ts';
import { definitionOf } from './plan/plan.ts';
import { needsSalt, salted } from './plan/salt.ts';
import { type Definition, OWNER_KEY, type Release } from './state/records.ts';
import { put, remove, type State, type StateChange } from './state/state-store.ts';

// ldk 0.1.0 stored plain digests of values from the environment. The salt goes on top of a digest, so they can be
// replaced without those values.

/** By the id that each had. */
type Salted = ReadonlyMap<string, Definition>;

/** Salts them, and works out anew all that was derived from them. Every model keeps its table. */
export function saltState(state: State): StateChange[] {
  const owner = state.owner.get(OWNER_KEY);
  const plain = [...state.definitions.values()].filter(needsSalt);
  if (!owner || plain.length === 0) return [];
  const replacements: Salted = new Map(plain.map((definition) => [definition.id, salted(definition, owner)]));
  const builds: StateChange[] = [];
  const renew = (release: Release): Release => renewRelease(release, state, replacements, builds);
  const releases = [
    ...[...state.environments].map(([name, environment]) =>
      put('environments', name, {
        ...environment,
        release: renew(environment.release),
        previous: environment.previous && renew(environment.previous),
      }),
    ),
    ...[...state.intents].flatMap(([key, { followUp, ...intent }]) =>
      followUp
        ? put('intents', key, { ...intent, followUp: { ...followUp, release: renew(followUp.release) } })
        : [],
    ),
  ];
  return [
    ...plain.map(({ id }) => remove('definitions', id)),
    ...[...replacements.values()].map((definition) => put('definitions', definition.id, definition)),
    ...forgetBuilds(state, plain),
    ...builds,
    ...releases,
    ...renewAudited(state, plain, replacements),
  ];
}

/** Adds to `builds` where each model's rows are found under its new inputs. */
function renewRelease(release: Release, state: State, replacements: Salted, builds: StateChange[]): Release {
  const done = new Map<string, Parent>();
  const renewed = Object.entries(release).map(([key, deployment]) => {
    const { table, columns } = deployment;
    const definition = replacements.get(deployment.definition) ?? definitionOf(deployment, state);
    const parents = definition.model.reads.flatMap((parent) => done.get(parent) ?? []);
    const [inputs, binding] = [inputsOf(definition, parents), bindingOf(parents)];
    const version = versionOf(definition, inputs, table);
    done.set(key, { version, table, binding });
    const build = state.builds.get(deployment.inputs);
    if (build) builds.push(put('builds', inputs, build));
    if (table && isView(definition.model.kind) && inputs !== deployment.inputs)
      builds.push(put('builds', viewBuildKey(inputs, binding), { table, columns }));
    return [key, { ...deployment, definition: definition.id, inputs, version }];
  });
  return Object.fromEntries(renewed);
}

/** Those of the models that use such a value, and of all downstream. A release then brings back its own. */
function forgetBuilds({ definitions, builds, tables }: State, plain: readonly Definition[]): StateChange[] {
  const reached = new Set(plain.map(({ model }) => model.key));
  for (const key of reached) {
    for (const { model } of definitions.values()) if (model.reads.includes(key)) reached.add(model.key);
  }
  return [...builds]
    .filter(([, { table }]) => reached.has(tables.get(tableKey(table))?.model ?? ''))
    .map(([inputs]) => remove('builds', inputs));
}

function renewAudited({ tables }: State, plain: readonly Definition[], replacements: Salted): StateChange[] {
  const audits = new Map(
    plain.map(({ id, metadata }) => [metadata.audits, replacements.get(id)?.metadata.audits]),
  );
  return [...tables].flatMap(([key, table]) => {
    const auditedWith = audits.get(table.auditedWith);
    return auditedWith && auditedWith !== table.auditedWith
      ? put('tables', key, { ...table, auditedWith })
      : [];
  });
}
