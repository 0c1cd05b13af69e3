import { digest } from '../../core/digest.ts';
import { layerChanges } from '../../semantic/changes.ts';
import type { Drafts } from '../../semantic/read/draft.ts';
import { FIXTURE_ASPECT, metadataOf } from '../plan/definition.ts';
import type { Definition, Environment } from '../state/records.ts';
import type { State } from '../state/state-store.ts';
import { appliedDefinitions } from './goals.ts';
import { appliedLayer } from './layer-plan.ts';
import type { PreparedPlan } from './prepare.ts';

interface Contents {
  readonly definitions: readonly Definition[];
  readonly drafts: Drafts;
}

/** The models, semantic models and metrics that a plan has otherwise than `environment` has. */
export function editsIn({ request, semantic }: PreparedPlan, environment: Environment | undefined): string[] {
  const planned = { definitions: request.definitions, drafts: semantic.applied.drafts };
  return differences(contentsOf(environment, request.state), planned);
}

/** When the environment last took an edit to that name. */
export function lastEdited(environment: Environment | undefined, name: string): number {
  return (environment?.editedAt ? environment.editedAt[name] : environment?.updatedAt) ?? 0;
}

/** `Environment.editedAt`, once the plan has been applied to `current`. */
export function editTimes(
  plan: PreparedPlan,
  current: Environment | undefined,
  now: number,
): Record<string, number> {
  const { state } = plan.request;
  const held = differences(contentsOf(undefined, state), contentsOf(current, state));
  return Object.fromEntries([
    ...Object.entries(current?.editedAt ?? {}),
    ...held.map((name) => [name, lastEdited(current, name)]),
    ...editsIn(plan, current).map((name) => [name, now]),
  ]);
}

export function contentsOf(environment: Environment | undefined, state: State): Contents {
  return {
    definitions: appliedDefinitions(environment?.release ?? {}, state),
    drafts: appliedLayer(state, environment?.layer).drafts,
  };
}

export function differences(before: Contents, after: Contents): string[] {
  const [old, fresh] = [ownTexts(before), ownTexts(after)];
  const names = new Set([
    ...[...fresh.keys(), ...old.keys()].filter((key) => old.get(key) !== fresh.get(key)),
    ...layerChanges(before.drafts, after.drafts).map(({ name }) => name),
  ]);
  return [...names];
}

/** A changed fixture or plugin, or being built for another environment, is no edit to a model. */
function ownTexts({ definitions }: Contents): Map<string, string> {
  return new Map(
    definitions.map((definition) => {
      const own = Object.entries(definition.data).filter(
        ([name]) => name !== 'environment' && name !== 'plugins' && !name.startsWith(FIXTURE_ASPECT),
      );
      return [definition.model.key, digest([Object.fromEntries(own), metadataOf(definition)])];
    }),
  );
}
