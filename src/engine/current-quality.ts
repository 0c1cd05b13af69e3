import { groupBy, memoize } from '../core/collections.ts';
import { type Cached, withProjectCache } from '../core/project-cache.ts';
import type { Config } from '../project/config/config.ts';
import type { Model } from '../project/models/model.ts';
import { attempt } from '../project/problems.ts';
import { isFromEnvironment } from '../project/yaml/file.ts';
import { fingerprint, hasMacroArguments } from './plan/definition.ts';
import { definitionOf } from './plan/plan.ts';
import { appliedDefinitions, defineModels } from './prepare/goals.ts';
import {
  type CheckFiles,
  type CheckSetting,
  type DeclaredCheck,
  fileChecks,
  modelChecks,
} from './quality/declared.ts';
import { type CheckId, checkKey, isBad, lastOfEach, type QualityResult } from './quality/result.ts';
import { OWNER_KEY, type Release } from './state/records.ts';
import type { State } from './state/state-store.ts';
import { dataVersions } from './table-versions.ts';

/** All that decides which stored results still hold. */
export interface QualityFacts {
  readonly config: Config;
  readonly environment: string;
  readonly state: State;
  /** As `qualityHistory` gives it. */
  readonly history: readonly QualityResult[];
  /** Absent while one of them has a fault. */
  readonly files: CheckFiles | undefined;
}

export interface CurrentQuality {
  /** Of today's rules on the published rows, and the failures that keep other rows from being published. */
  readonly results: readonly QualityResult[];
  readonly notRun: readonly (NotRun & { readonly canFail: boolean })[];
}

export interface NotRun extends CheckId {
  /** What 0.1.0 last found under this name. It did not record for which rule and rows, so it counts for nothing. */
  readonly earlier?: QualityResult | undefined;
}

export function currentQuality(facts: QualityFacts): CurrentQuality {
  const { files } = facts;
  const setting = checkSetting(facts);
  const resultOf = resultFinder(facts);
  const applied = appliedChecks(facts);
  const written = files
    ? [...files.project.models.flatMap((model) => modelChecks(model, setting)), ...fileChecks(files, setting)]
    : [];
  const checks = lastOfEach([...applied, ...written]);
  const rules = new Map(checks.map((check) => [checkKey(check), check.rule]));
  // An edit that waits for a plan ends the applied audit's pass, but does not excuse the rows that fail it.
  const edited = applied
    .filter((check) => rules.get(checkKey(check)) !== check.rule)
    .flatMap((check) => resultOf(check) ?? [])
    .filter(isBad);
  const rejected = standingRejections(facts, applied, checks);
  const explained = new Set(rejected.map(checkKey));
  const own = facts.history.filter(({ basis }) => !basis || basis.environment === facts.environment);
  const earlier = new Map(lastOfEach(own).flatMap((each) => (each.basis ? [] : [[checkKey(each), each]])));
  return {
    results: [
      ...rejected,
      ...edited,
      ...checks.flatMap((check) => resultOf(check) ?? []),
      ...(files ? [] : lastFindings(facts).filter((result) => !rules.has(checkKey(result)))),
    ],
    notRun: checks
      .filter((check) => !resultOf(check) && !explained.has(checkKey(check)))
      .map(({ kind, model, name, canFail }) => ({
        kind,
        model,
        name,
        canFail,
        earlier: earlier.get(checkKey({ kind, model, name })),
      })),
  };
}

/** Those that can run on what is published: the models' own as applied, and the rest as in the files. */
export function runnableChecks(facts: QualityFacts & { readonly files: CheckFiles }): DeclaredCheck[] {
  const { files } = facts;
  const release = releaseOf(facts);
  const unapplied = new Set(files.project.models.map(({ key }) => key).filter((key) => !release[key]));
  return lastOfEach([...appliedChecks(facts), ...fileChecks(files, checkSetting(facts))]).filter(
    ({ model = '', reads }) => ![model, ...reads].some((key) => unapplied.has(key)),
  );
}

/** Finds the result of this very rule on the very rows that are published. */
export function resultFinder(facts: QualityFacts): (check: DeclaredCheck) => QualityResult | undefined {
  const release = releaseOf(facts);
  const dataOf = dataVersions(facts.state, release);
  const byCheck = groupBy(
    facts.history.filter(({ unpublished }) => !unpublished),
    checkKey,
  );
  return (check) => {
    const all = byCheck.get(checkKey(check)) ?? [];
    const own = all.filter(({ basis }) => basis?.environment === facts.environment);
    // A source table never returns to an earlier version, and each environment has its own earlier runs.
    const candidates = !release[check.model ?? ''] ? own.slice(-1) : check.series ? own : all;
    const data = dataOf(check);
    return candidates.findLast(({ basis }) => basis?.rule === check.rule && basis.data === data);
  };
}

export function checkSetting({
  config,
  environment,
  state,
}: Omit<QualityFacts, 'history' | 'files'>): CheckSetting {
  return { config, environment, salt: state.owner.get(OWNER_KEY)?.stateId };
}

export function releaseOf({ state, environment }: Pick<QualityFacts, 'state' | 'environment'>): Release {
  return state.environments.get(environment)?.release ?? {};
}

/** An audit whose variable from the environment has changed cannot be rendered until the next plan. */
function appliedChecks(facts: QualityFacts): DeclaredCheck[] {
  const { config, environment, state } = facts;
  const hasSecrets = [...config.variables.values()].some(isFromEnvironment);
  return withProjectCache('checks', config.root, (cached: Cached<DeclaredCheck[]>) =>
    appliedDefinitions(releaseOf(facts), state).flatMap(({ id, model }) => {
      const compile = (): DeclaredCheck[] => modelChecks(model, checkSetting(facts));
      // Then the definition is not all that they depend on.
      const varies = hasSecrets || model.audits.some((use) => use.custom || hasMacroArguments(use));
      return attempt([], varies ? compile : () => cached([id, environment, config.catalog], compile)) ?? [];
    }),
  );
}

/** With no files to say what the rules now are, a pass proves nothing, but a failure is still worth knowing. */
function lastFindings(facts: QualityFacts): QualityResult[] {
  const dataOf = dataVersions(facts.state, releaseOf(facts));
  const current = facts.history.filter(
    ({ model, basis, unpublished }) =>
      !unpublished && basis?.environment === facts.environment && basis.data === dataOf({ model, ...basis }),
  );
  return lastOfEach(current).filter(isBad);
}

/** What stopped a plan stands while its edits wait in the files, and what stopped a load until that is tried again. */
function standingRejections(
  facts: QualityFacts,
  applied: readonly DeclaredCheck[],
  written: readonly DeclaredCheck[],
): QualityResult[] {
  const { state, config, environment, files } = facts;
  const release = releaseOf(facts);
  const attempts = new Map(
    facts.history
      .filter(({ basis }) => basis?.inputs !== undefined)
      .map((result) => [`${checkKey(result)} ${result.basis?.rule} ${result.basis?.inputs}`, result]),
  );
  const models = new Map(files?.project.models.map((model) => [model.key, model]));
  const fingerprintsOf = memoize((model: Model) =>
    defineModels([model], config, state, environment).map(fingerprint),
  );
  const isInFiles = ([key, edit]: [string, string]): boolean => {
    const model = models.get(key);
    return model ? fingerprintsOf(model).includes(edit) : !files;
  };
  const isApplied = ([key, edit]: [string, string]): boolean =>
    release[key] !== undefined && fingerprint(definitionOf(release[key], state)) === edit;
  const stands = (result: QualityResult): boolean => {
    const { model = '', basis, unpublished } = result;
    if (!unpublished || !isBad(result) || basis?.environment !== environment) return false;
    const isAmong = (checks: readonly DeclaredCheck[]): boolean =>
      checks.some((check) => check.rule === basis.rule && checkKey(check) === checkKey(result));
    const edits = Object.entries(basis.edits ?? {});
    if (edits.length === 0)
      return release[model]?.inputs === basis.inputs && isAmong([...applied, ...written]);
    return edits.every(isInFiles) && !edits.every(isApplied) && (!files || isAmong(written));
  };
  return lastOfEach([...attempts.values()].filter(stands));
}
