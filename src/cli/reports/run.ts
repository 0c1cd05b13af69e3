import { inEnvironment, onGateway } from '../../core/command-text.ts';
import { count } from '../../core/words.ts';
import { type DueModel, nextDue } from '../../engine/plan/due.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { RunOptions } from '../../workflows/run/run.ts';
import { loadsJson, loadsText, timeText } from '../terminal/time-text.ts';
import { waitingJson, waitingLines } from './waiting.ts';

export function runJson(due: readonly DueModel[], { environment }: RunOptions): object {
  return {
    environment,
    loaded: loadedModels(due).map(({ model, loads }) => ({ model: model.key, intervals: loadsJson(loads) })),
    ...waitingJson(due),
  };
}

export function runText(
  due: readonly DueModel[],
  options: RunOptions,
  defaultEnvironment: string,
  gateway?: string,
): string {
  const loaded = loadedModels(due);
  const left = due.filter(({ sharing }) => sharing === 'leave').map(({ model }) => model.key);
  const notes = [
    ...(left.length > 0 ? [`Shared with prod, whose run loads them: ${left.join(', ')}.`] : []),
    ...waitingLines(due),
  ];
  if (loaded.length === 0)
    return [
      onGateway(inEnvironment(whyNothing(due, options), options.environment, defaultEnvironment), gateway),
      ...notes,
    ].join('\n');
  const width = Math.max(...loaded.map(({ model }) => model.key.length));
  return [
    `Loaded ${count(loaded.length, 'model')} in ${options.environment}:`,
    ...loaded.map(({ model, loads }) => `  ${model.key.padEnd(width)}  ${loadsText(loads) || 'refreshed'}`),
    ...notes,
  ].join('\n');
}

export function loadedModels(due: readonly DueModel[]): DueModel[] {
  return due.filter(({ model, loads }) => loads.length > 0 && isMaterialized(model.kind));
}

function whyNothing(due: readonly DueModel[], { clock, select }: RunOptions): string {
  const next = nextDue(
    due.map(({ model }) => model),
    clock.executionTime,
  );
  if (due.some(({ unready }) => unready.length > 0)) return 'Nothing is ready to run.';
  if (next === undefined)
    return 'Nothing to run: views are always current, and seeds load when a plan sees them change.';
  const limited =
    due.some(({ sharing, waiting }) => sharing === 'leave' || waiting.length > 0) ||
    select.length > 0 ||
    Number.isFinite(clock.range.start) ||
    Number.isFinite(clock.range.end);
  return [
    `Nothing to run: ${limited ? 'what you selected is loaded as far as its cron and its upstream allow' : 'every model is loaded up to its last cron tick'}. The next is at ${timeText(next)}.`,
    'To load anyway, use `ldk run --force`, or `ldk plan --restate-model NAME` for all of its time.',
  ].join('\n');
}
