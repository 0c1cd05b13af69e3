import { type UntimedRows, untimedText } from '../../engine/run-log.ts';
import type { Outcome } from '../command.ts';

/** Adds the rows that were left out to a command's result. */
export function withUntimedRows(outcome: Outcome, untimedRows: readonly UntimedRows[]): Outcome {
  if (untimedRows.length === 0) return outcome;
  return {
    ...outcome,
    text: [outcome.text, ...untimedRows.map(untimedText)].filter(Boolean).join('\n'),
    json: { ...(outcome.json as object), untimedRows },
  };
}
