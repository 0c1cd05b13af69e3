import { existsSync } from 'node:fs';
import { count } from '../../../core/words.ts';
import type { Environment } from '../../../engine/state/records.ts';
import type { State } from '../../../engine/state/state-store.ts';
import { warn } from '../../../project/fault.ts';
import type { Facts } from '../facts.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

/** An environment, and the keys of the models whose files it does not have. */
interface Applied {
  readonly environment: Environment;
  readonly edited: readonly string[];
}

export const planApplied: Rule = {
  name: 'plan-applied',
  finds: 'Warns that no environment has the current models.',
  manual: 'L4',
  async check(facts) {
    const applied = await nearestToFiles(facts);
    if (!applied) return verdict([warn('No plan has been applied.', undefined, 'Run `ldk plan`.')], '');
    const { environment, edited } = applied;
    if (edited.length === 0) return verdict([], `The current files are applied to ${environment.name}.`);
    const place = (await facts.sources()).project.models.find(({ key }) => key === edited[0])?.place;
    const message = `No plan has taken the edits to ${count(edited.length, 'model')}, such as ${edited[0]}.`;
    return verdict([warn(message, place, 'Run `ldk plan`.')], '');
  },
};

export const runSucceeded: Rule = {
  name: 'run-succeeded',
  finds: 'Warns that no run of all models has succeeded since the last plan or failed run.',
  manual: 'L4',
  async check(facts) {
    const applied = await nearestToFiles(facts);
    if (!applied || applied.edited.length > 0) throw new Skip('The current files must be applied first.');
    const { name, hasRun } = applied.environment;
    const fault = warn(
      `No run of ${name} has succeeded since its last plan or failed run.`,
      undefined,
      `Run \`ldk run ${name}\`.`,
    );
    return verdict(hasRun ? [] : [fault], `A run of ${name} succeeded on the current files.`);
  },
};

/** Undefined where a cluster runs and has no plan. A project that was never brought up has done nothing wrong yet. */
async function nearestToFiles(facts: Facts): Promise<Applied | undefined> {
  if (facts.engine !== 'ldk') throw new Skip(`${facts.engine} keeps its own state.`);
  const { project, drafts, problems } = await facts.sources();
  if (problems.length > 0) throw new Skip('Some files cannot be read.');
  if (project.models.length === 0) throw new Skip('The project has no models.');
  const { config, models } = project;
  const state = config.remote ? await gatewayState(facts) : await localState(facts);
  if (!state) return undefined;
  const { unappliedModels } = await import('../../../engine/prepare/goals.ts');
  const { unappliedSemantics } = await import('../../../engine/prepare/layer-plan.ts');
  return [...state.environments.values()]
    .map((environment) => ({
      environment,
      edited: [
        ...unappliedModels({ ledger: { state }, config }, models, environment.name),
        ...unappliedSemantics(state, drafts, environment.name),
      ],
    }))
    .sort(
      (a, b) =>
        a.edited.length - b.edited.length || Number(!a.environment.hasRun) - Number(!b.environment.hasRun),
    )[0];
}

async function gatewayState({ live, state }: Facts): Promise<State | undefined> {
  if (!live) throw new Skip('Live checks are left out.');
  const found = await state();
  return found.environments.size > 0 ? found : undefined;
}

async function localState(facts: Facts): Promise<State | undefined> {
  const state = facts.record && existsSync(facts.config().statePath) ? await facts.state() : undefined;
  const isOwn = [...(state?.owner.values() ?? [])].some(
    ({ projectId }) => projectId === facts.record?.projectId,
  );
  if (!state || !isOwn || state.environments.size === 0) {
    await facts.status().catch((error: unknown) => {
      if (!(error instanceof Skip)) throw error;
      throw new Skip('Nothing has been built yet.', { blocked: error.blocked, fix: 'Run `ldk up`.' });
    });
    return undefined;
  }
  return state;
}
