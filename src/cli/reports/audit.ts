import { formatPlace } from '../../core/errors.ts';
import type { NotRun } from '../../engine/current-quality.ts';
import type { QualityResult, QualityStatus } from '../../engine/quality/result.ts';
import { alignColumns, sampleLines } from '../../engine/quality/sample.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';
import { timeText } from '../terminal/time-text.ts';

/** Worst first. */
export const STATUSES = {
  fail: { mark: '✖', colour: 'red', word: 'failed' },
  warn: { mark: '!', colour: 'yellow', word: 'warned' },
  skip: { mark: '-', colour: 'dim', word: 'skipped' },
  pass: { mark: '✔', colour: 'green', word: 'passed' },
} as const satisfies Record<QualityStatus, unknown>;

export function resultLines(result: QualityResult): string[] {
  const { kind, model, name, status, message, place, checkedAt, unpublished } = result;
  const { mark, colour } = STATUSES[status];
  const note = unpublished ? ', in a plan or a load that was not published' : '';
  const heading = `${paint(colour, mark)} ${printable(`${model ?? 'standalone'} ${kind} ${name}: ${message}${note}`)}`;
  const evidence = evidenceLines(result);
  if (status === 'pass' || status === 'skip') return [heading, ...evidence];
  const origin = [...(place ? [formatPlace(place)] : []), `checked ${timeText(checkedAt)}`].join(', ');
  return [heading, paint('dim', `    ${origin}`), ...evidence];
}

export function notRunLine({ kind, model = 'standalone', name, earlier }: NotRun): string {
  const heading = `${paint('yellow', '?')} ${printable(`${model} ${kind} ${name}: not run yet`)}`;
  if (!earlier) return heading;
  const past = `earlier result, of ${timeText(earlier.checkedAt)}: ${STATUSES[earlier.status].word}, ${earlier.message}`;
  return [heading, paint('dim', `    ${printable(past)}`), ...evidenceLines(earlier)].join('\n');
}

function evidenceLines({ sample, statistics }: QualityResult): string[] {
  const lines = [...(sample ? sampleLines(sample) : []), ...alignColumns(Object.entries(statistics ?? {}))];
  return lines.map((line) => `    ${printable(line)}`);
}

/** "1 failed, 12 passed". */
export function tally(results: readonly Pick<QualityResult, 'status'>[]): string {
  return Object.entries(STATUSES)
    .map(([status, { word }]) => ({
      word,
      amount: results.filter((result) => result.status === status).length,
    }))
    .flatMap(({ word, amount }) => (amount > 0 ? [`${amount} ${word}`] : []))
    .join(', ');
}
