import { UserError } from '../../errors.ts';
import { downstreamOf } from '../../project/graph.ts';
import type { Model } from '../../project/model.ts';
import type { Interval } from '../../sql/macro-context.ts';
import { isIncremental, isMaterialized, keepsHistory } from '../kinds/traits.ts';
import { ALL_TIME, widen } from './intervals.ts';

export interface RestatementRequest {
  readonly models: readonly Model[];
  /** Keys of models or source tables. */
  readonly named: ReadonlySet<string>;
  readonly range: Interval;
  /** Models whose history the user is willing to lose. */
  readonly allowed: ReadonlySet<string>;
  /** Models that this environment shares with prod. */
  readonly shared: ReadonlySet<string>;
}

export interface Restatement {
  /** The time to load again, by model key. */
  readonly restate: ReadonlyMap<string, Interval>;
  readonly skipped: readonly { readonly model: string; readonly reason: string }[];
}

/** The named models and all that is downstream of them. */
export function planRestatement(request: RestatementRequest): Restatement {
  const { models, named, range } = request;
  const affected = new Set([...named, ...downstreamOf(models, named)]);
  const restate = new Map<string, Interval>();
  const skipped: { model: string; reason: string }[] = [];
  for (const model of models.filter(({ key, kind }) => affected.has(key) && isMaterialized(kind))) {
    const obstacle = obstacleTo(model, request);
    if (obstacle && named.has(model.key) && model.kind.name !== 'SEED') {
      throw new UserError(`${model.key} cannot be restated: ${obstacle.reason}.`, {
        place: model.place,
        fix: obstacle.fix,
      });
    }
    const honoursRange = model.kind.name === 'INCREMENTAL_BY_TIME_RANGE';
    if (obstacle) skipped.push({ model: model.key, reason: obstacle.reason });
    // Later rows of a model that reads itself were made from the earlier ones.
    else
      restate.set(
        model.key,
        honoursRange
          ? widen(model.readsItself ? { ...range, end: ALL_TIME.end } : range, model.schedule.unit)
          : ALL_TIME,
      );
  }
  return { restate, skipped };
}

function obstacleTo(
  { key, kind }: Model,
  { allowed, shared }: RestatementRequest,
): { reason: string; fix: string } | undefined {
  if (kind.name === 'SEED') return { reason: 'a seed loads only when its file changes', fix: '' };
  if (shared.has(key)) {
    return { reason: 'this environment shares its table with prod', fix: 'Restate it in prod.' };
  }
  if (isIncremental(kind) && kind.disableRestatement) {
    return {
      reason: 'it has disable_restatement',
      fix: 'To load its latest interval again, use `ldk run --force`. To discard its history, set `disable_restatement false` and plan first.',
    };
  }
  if (keepsHistory(kind) && kind.name !== 'INCREMENTAL_BY_PARTITION' && !allowed.has(key)) {
    return {
      reason: 'it keeps history that its source may no longer have',
      fix: `To accept that loss, add --allow-destructive-model ${key}.`,
    };
  }
  return undefined;
}
