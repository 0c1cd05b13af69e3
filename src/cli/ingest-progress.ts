import type { IngestProgress } from '../data/ingest.ts';
import { count } from '../words.ts';

const BAR_WIDTH = 20;

/** Tells a load's progress in a line. It has a bar only for a terminal. */
export function describeProgress(
  { phase, rows, share }: IngestProgress,
  seconds: number,
  hasBar: boolean,
): string {
  const filled = Math.floor(share * BAR_WIDTH);
  const bar = hasBar ? `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ` : '';
  const percent = `${bar}${Math.floor(share * 100)}%`;
  if (phase === 'reading') return `${percent}, finding the columns`;
  return `${percent}, ${describeRate(rows, seconds)}${phase === 'committing' ? ', committing' : ''}`;
}

export function describeRate(rows: number, seconds: number): string {
  return `${count(rows, 'row')}, ${count(Math.round(rows / seconds), 'row')}/s`;
}
