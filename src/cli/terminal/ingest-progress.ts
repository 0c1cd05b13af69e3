import { count } from '../../core/words.ts';
import type { IngestProgress } from '../../engine/load/ingest.ts';

const BAR_WIDTH = 20;
/** The time of a smaller load is all overhead, and its rate says nothing. */
const FEWEST_RATED_ROWS = 1000;

/** Gives a function that tells a load's progress in a line. The rate is that since the columns were found. */
export function progressTeller(
  hasBar: boolean,
  now: () => number = Date.now,
): (progress: IngestProgress) => string {
  let since = now();
  return ({ phase, rows, share }) => {
    const filled = Math.floor(share * BAR_WIDTH);
    const bar = hasBar ? `${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ` : '';
    const percent = `${bar}${Math.floor(share * 100)}%`;
    if (phase === 'loading') return `${percent}, ${describeRate(rows, now() - since)}`;
    if (phase === 'committing') return `${percent}, ${count(rows, 'row')}, committing`;
    since = now();
    return `${percent}, finding the columns`;
  };
}

export function describeRate(rows: number, milliseconds: number): string {
  const rate = count(Math.round((rows * 1000) / milliseconds), 'row');
  return rows < FEWEST_RATED_ROWS ? count(rows, 'row') : `${count(rows, 'row')}, ${rate}/s`;
}
