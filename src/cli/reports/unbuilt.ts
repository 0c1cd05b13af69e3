import { formatPlace } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import type { Unbuilt } from '../../workflows/plan/keep-going.ts';
import type { Outcome } from '../command.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';

/** Adds the models that --keep-going left out to a command's result, which then fails. */
export function withUnbuilt(outcome: Outcome, unbuilt: readonly Unbuilt[]): Outcome {
  if (unbuilt.length === 0) return outcome;
  const lines = unbuilt
    .filter(({ upstream }) => upstream === undefined)
    .flatMap(({ model, reason, place, details, fix }) => {
      const waiting = unbuilt.filter(({ upstream }) => upstream === model).map((each) => each.model);
      const notes = [
        ...(place ? [`at ${formatPlace(place)}`] : []),
        ...details,
        ...(waiting.length > 0 ? [`Downstream of it: ${waiting.join(', ')}`] : []),
        `Fix: ${fix}`,
      ];
      return [`  ${model}: ${reason}`, ...notes.map((note) => `    ${note}`)].map(printable);
    });
  const heading = paint('red', `${count(unbuilt.length, 'model was', 'models were')} not built:`);
  return {
    text: [outcome.text, heading, ...lines].filter(Boolean).join('\n'),
    json: { ...(outcome.json as object), unbuilt },
    failed: true,
  };
}
