import { inEnvironment, onGateway } from '../core/command-text.ts';
import { UserError } from '../core/errors.ts';
import type { Interval } from '../core/sql/macro-context.ts';
import { askedGateway } from '../project/config/config.ts';
import { downstreamOf } from '../project/models/graph.ts';
import { accumulates, hasSchedule } from '../project/models/kinds/model-kinds.ts';
import type { Model } from '../project/models/model.ts';
import type { DueModel } from './plan/due.ts';
import { intersect } from './plan/intervals.ts';
import type { Plan } from './plan/plan.ts';
import type { Clock, Scheduled } from './plan/schedule.ts';
import type { Workspace } from './workspace.ts';

type ScheduledModel = Scheduled & { readonly model: Model };

const MOST_DETAILS = 10;

export function scheduledModels({ models }: Plan): ScheduledModel[] {
  return models.map((planned) => ({ ...planned, model: planned.definition.model }));
}

/** Only the user can decide that history is to be written again. */
export function warnOfMissedTime(
  { progress, config }: Workspace,
  environment: string,
  models: readonly ScheduledModel[],
): void {
  for (const { model, missed } of models.filter(({ missed }) => missed.length > 0)) {
    const warning =
      `${model.key} keeps its rows for ${missed.map(rangeText).join(', ')}, which a parent now loads: ` +
      `a second load would rewrite its history. \`ldk plan --restate-model ${model.key}\` does that.`;
    progress.warn(
      onGateway(inEnvironment(warning, environment, config.defaultEnvironment), askedGateway(config)),
    );
  }
}

/** Refuses a restatement if one of its selections, given as keys, would load nothing. */
export function requireRestated(plan: Plan, selections: ReadonlyMap<string, readonly string[]>): void {
  const scheduled = scheduledModels(plan);
  const models = scheduled.map(({ model }) => model);
  const withRows = new Set(models.flatMap(({ key, kind }) => (hasSchedule(kind) ? key : [])));
  for (const [selector, keys] of selections) {
    // A source, a seed or a view stands for its readers.
    const passing = keys.filter((key) => !withRows.has(key));
    const meant = new Set([...keys, ...downstreamOf(models, passing)]);
    const asked = scheduled.filter(({ model }) => meant.has(model.key) && hasSchedule(model.kind));
    const isRestated = ({ model, loads }: ScheduledModel): boolean => {
      const range = plan.request.restate.get(model.key);
      return !!range && loads.some(({ window = range }) => intersect([window], [range]).length > 0);
    };
    if (asked.some(isRestated)) continue;
    throw new UserError(`Restating ${selector} would load nothing. Nothing was changed.`, {
      code: 'nothing-to-load',
      details: asked.slice(0, MOST_DETAILS).map(spanText),
      fix: "Name a model with rows of its own, and time that it has loaded. For other time, change the model's `start` or `end`, or use `ldk run`.",
    });
  }
}

/** Refuses a run that can do nothing of what its flags ask of the `named` models. */
export function requireRunnable(
  named: readonly DueModel[],
  { clock: { range }, force, autoUpstream }: { clock: Clock; force: boolean; autoUpstream: boolean },
): void {
  if (
    named.some(
      ({ model, loads, needsRebuild }) => hasSchedule(model.kind) && (loads.length > 0 || needsRebuild),
    )
  )
    return;
  const asked = named.filter(({ model }) => hasSchedule(model.kind));
  const isLimited = Number.isFinite(range.start) || Number.isFinite(range.end);
  if (isLimited && asked.length > 0 && asked.every(({ span }) => intersect([span], [range]).length === 0)) {
    throw new UserError('No model has any time between --start and --end.', {
      code: 'nothing-to-load',
      details: asked.slice(0, MOST_DETAILS).map(spanText),
      fix: "Give another range, or change the model's `start` or `end` and run `ldk plan`.",
    });
  }
  if (force && !named.some(({ loads }) => loads.length > 0)) {
    throw new UserError('--force has nothing that it can load again.', {
      code: 'nothing-to-load',
      details: named.slice(0, MOST_DETAILS).map((each) => `${each.model.key}: ${whyNotForced(each)}`),
      fix: 'Select other models, or use `ldk plan --restate-model NAME`.',
    });
  }
  const held = asked.find(({ waiting }) => intersect(waiting, [range]).length > 0);
  if (held && !autoUpstream) {
    throw new UserError(
      `${held.model.key} waits for its upstream to load ${held.waiting.map(rangeText).join(', ')}.`,
      {
        code: 'nothing-to-load',
        fix: 'Leave out --no-auto-upstream.',
      },
    );
  }
}

function whyNotForced({ model, sharing }: DueModel): string {
  if (!hasSchedule(model.kind)) return `a ${model.kind.name} model has no intervals to load`;
  if (sharing === 'leave') return 'this environment shares its table with prod';
  return accumulates(model.kind) ? 'it could count a batch twice' : 'it has loaded no interval yet';
}

function spanText({ model, span }: ScheduledModel): string {
  return `${model.key}: ${span.start < span.end ? `its time is ${rangeText(span)}` : 'none of its time is due yet'}`;
}

export function rangeText({ start, end }: Interval): string {
  const [from, until] = [start, end].map((time) =>
    new Date(time).toISOString().replace(/(T00:00)?:\d\d\.\d+Z$/, ''),
  );
  return `${from} until ${until}`;
}
