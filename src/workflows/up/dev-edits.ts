import { UserError } from '../../core/errors.ts';
import { PROD } from '../../engine/names.ts';
import { contentsOf, differences, editsIn, lastEdited } from '../../engine/prepare/edits.ts';
import type { PreparedPlan } from '../../engine/prepare/prepare.ts';

/** Models, semantic models and metrics that were edited in an environment, and not yet in prod. */
export interface DevEdits {
  readonly environment: string;
  readonly names: readonly string[];
}

const MOST_NAMES = 3;

/** What a plan would publish to prod that was so far planned only elsewhere, in the latest such environment. */
export function findDevEdits(plan: PreparedPlan): DevEdits | undefined {
  const { state, environment } = plan.request;
  const others = [...state.environments.values()].filter(({ name }) => name !== PROD);
  if (environment !== PROD || others.length === 0) return undefined;
  const prod = state.environments.get(PROD);
  const edited = new Set(editsIn(plan, prod));
  return others
    .sort((a, b) => b.updatedAt - a.updatedAt)
    .map((dev) => ({
      environment: dev.name,
      // An environment also differs from prod by having fallen behind it.
      names: differences(contentsOf(prod, state), contentsOf(dev, state)).filter(
        (name) => edited.has(name) && dev.updatedAt > lastEdited(prod, name),
      ),
    }))
    .find(({ names }) => names.length > 0);
}

export function devEditsText({ environment, names }: DevEdits): string {
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  return `Edits to ${names.slice(0, MOST_NAMES).join(', ')}${more} have been planned only in ${environment}.`;
}

/** `toStay` says how the caller keeps out of prod. */
export function devEditsError(edits: DevEdits, toStay: string): UserError {
  return new UserError(`${devEditsText(edits)} They were not published to prod.`, {
    code: 'not-confirmed',
    fix: `To publish them, run \`ldk plan prod\`. To stay in ${edits.environment}, ${toStay}.`,
    exitCode: 2,
  });
}
