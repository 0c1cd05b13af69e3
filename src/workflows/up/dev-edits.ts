import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { PROD } from '../../engine/names.ts';
import { FIXTURE_ASPECT } from '../../engine/plan/definition.ts';
import { appliedDefinitions } from '../../engine/prepare/goals.ts';
import { appliedLayer } from '../../engine/prepare/layer-plan.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';
import type { Definition, Release } from '../../engine/state/records.ts';
import { layerChanges } from '../../semantic/changes.ts';
import type { Drafts } from '../../semantic/read/draft.ts';

/** Models, semantic models and metrics that were edited in an environment, and not yet in prod. */
export interface DevEdits {
  readonly environment: string;
  readonly names: readonly string[];
}

interface Contents {
  readonly definitions: readonly Definition[];
  readonly drafts: Drafts;
}

const MOST_NAMES = 3;

/** What a plan would publish to prod that was so far planned only elsewhere, in the latest such environment. */
export function findDevEdits({ request, semantic }: PreparedPlan): DevEdits | undefined {
  const { state, environment, definitions } = request;
  const others = [...state.environments.values()].filter(({ name }) => name !== PROD);
  if (environment !== PROD || others.length === 0) return undefined;
  const contents = (release: Release | undefined, layer: string | undefined): Contents => ({
    definitions: appliedDefinitions(release ?? {}, state),
    drafts: appliedLayer(state, layer).drafts,
  });
  const prod = state.environments.get(PROD);
  const files = { definitions, drafts: semantic.applied.drafts };
  const served = contents(prod?.release, prod?.layer);
  const edited = differences(served, files);
  const newToProd = prod?.previous ? differences(contents(prod.previous, prod.previousLayer), files) : edited;
  return others
    .sort((a, b) => b.updatedAt - a.updatedAt)
    .map(({ name, release, layer, updatedAt }) => {
      const dev = contents(release, layer);
      const [unlikeProd, unlikeFiles] = [differences(served, dev), differences(dev, files)];
      // An environment that is older than prod also differs from it by having fallen behind.
      const isAhead = (key: string): boolean =>
        updatedAt > (prod?.updatedAt ?? 0) || (!unlikeFiles.has(key) && newToProd.has(key));
      return { environment: name, names: [...edited].filter((key) => unlikeProd.has(key) && isAhead(key)) };
    })
    .find(({ names }) => names.length > 0);
}

export function devEditsText({ environment, names }: DevEdits): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return `Edits to ${names.slice(0, MOST_NAMES).join(', ')}${more} have been planned only in ${environment}.`;
}

/** `withoutModels` says how the caller starts the cluster alone. */
export function devEditsError(edits: DevEdits, withoutModels: string): UserError {
  return new UserError(`${devEditsText(edits)} They were not published to prod.`, {
    code: 'not-confirmed',
    fix: `To publish them, run \`ldk plan prod\`. To stay in ${edits.environment}, ${withoutModels} and run \`ldk plan ${edits.environment}\`.`,
    exitCode: 2,
  });
}

function differences(before: Contents, after: Contents): Set<string> {
  const [old, fresh] = [ownTexts(before), ownTexts(after)];
  return new Set([
    ...[...fresh.keys(), ...old.keys()].filter((key) => old.get(key) !== fresh.get(key)),
    ...layerChanges(before.drafts, after.drafts).map(({ name }) => name),
  ]);
}

/** A changed fixture, or being built for another environment, is no edit to a model. */
function ownTexts({ definitions }: Contents): Map<string, string> {
  return new Map(
    definitions.map(({ model, data, metadata }) => {
      const own = Object.entries(data).filter(
        ([name]) => name !== 'environment' && !name.startsWith(FIXTURE_ASPECT),
      );
      return [model.key, digest([Object.fromEntries(own), metadata])];
    }),
  );
}
