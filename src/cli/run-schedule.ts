import { count } from '../core/words.ts';
import { loadConfig } from '../project/config/config.ts';
import { loadManifest } from '../project/manifest/manifest.ts';
import { followTimetable, timetableOf } from '../workflows/run/scheduler.ts';
import type { CommandContext, Outcome } from './command.ts';
import { playRound } from './repeated-command.ts';
import { timeText } from './terminal/time-text.ts';

/** `ldk run --schedule`. Each run takes the lock for itself, and prints its result as it ends. */
export async function runOnSchedule(
  context: CommandContext,
  root: string,
  runOnce: () => Promise<Outcome>,
): Promise<Outcome> {
  const { progress, signal } = context;
  const manifest = loadManifest(root, (await loadConfig(root)).name);
  const timetable = timetableOf(manifest, Date.now());
  if (manifest?.schedule?.concurrencyPolicy?.value !== 'Forbid') {
    progress.warn('concurrencyPolicy is not Forbid. Runs never overlap here, but in production they can.');
  }
  progress.note(
    `Following ${timetable.crons.join(', ')} (${timetable.timeZone}) from ${manifest?.file}. Ctrl-C stops it.`,
  );
  const tally = { runs: 0, failures: 0 };
  await followTimetable(timetable, {
    signal,
    onWait: (tick) => progress.note(`The next run is at ${timeText(tick)}.`),
    onOverrun: (tick) =>
      progress.warn(`The run was still going at ${timeText(tick)}, so that tick is left out.`),
    async run() {
      tally.runs += 1;
      if (!(await playRound(context, runOnce))) tally.failures += 1;
    },
  });
  progress.note(
    `The schedule has ended, after ${count(tally.runs, 'run')}, of which ${tally.failures} failed.`,
  );
  return { failed: tally.failures > 0 };
}
