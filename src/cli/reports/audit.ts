import { formatPlace } from '../../core/errors.ts';
import type { CheckId, QualityResult, QualityStatus } from '../../engine/quality/result.ts';
import { alignColumns, sampleLines } from '../../engine/quality/sample.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';
import { timeText } from '../terminal/time-text.ts';

/** Worst first. */
const STATUSES = {
  fail: { mark: '✖', colour: 'red', word: 'failed' },
  warn: { mark: '!', colour: 'yellow', word: 'warned' },
  skip: { mark: '-', colour: 'dim', word: 'skipped' },
  pass: { mark: '✔', colour: 'green', word: 'passed' },
} as const satisfies Record<QualityStatus, unknown>;

export function resultLines(result: QualityResult): string[] {
  const { kind, model, name, status, message, place, sample, statistics, checkedAt, unpublished } = result;
  const { mark, colour } = STATUSES[status];
  const note = unpublished ? ', in a plan or a load that was not published' : '';
  const heading = `${paint(colour, mark)} ${printable(`${model ?? 'standalone'} ${kind} ${name}: ${message}${note}`)}`;
  const evidence = [
    ...(sample ? sampleLines(sample) : []),
    ...alignColumns(Object.entries(statistics ?? {})),
  ].map((line) => `    ${printable(line)}`);
  if (status === 'pass' || status === 'skip') return [heading, ...evidence];
  const origin = [...(place ? [formatPlace(place)] : []), `checked ${timeText(checkedAt)}`].join(', ');
  return [heading, paint('dim', `    ${origin}`), ...evidence];
}

export function notRunLine({ kind, model = 'standalone', name }: CheckId): string {
  return `${paint('yellow', '?')} ${printable(`${model} ${kind} ${name}: not run yet`)}`;
}

/** "1 failed, 12 passed". */
export function tally(results: readonly QualityResult[]): string {
  return Object.entries(STATUSES)
    .map(([status, { word }]) => ({
      word,
      amount: results.filter((result) => result.status === status).length,
    }))
    .flatMap(({ word, amount }) => (amount > 0 ? [`${amount} ${word}`] : []))
    .join(', ');
}
