import { stringify } from 'lossless-json';
import { followTimetable, timetableOf } from '../engine/scheduler.ts';
import { UserError } from '../errors.ts';
import { loadConfig } from '../project/config.ts';
import { loadManifest } from '../project/manifest.ts';
import { count } from '../words.ts';
import type { CommandContext, Outcome } from './command.ts';
import { reportError } from './report-error.ts';
import { timeText } from './time-text.ts';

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
      try {
        const { text, json } = await runOnce();
        const printed = context.json ? stringify(json) : text;
        if (printed) await context.write(`${printed}\n`);
      } catch (error) {
        // A fault in the command line would be the same at every tick.
        if (signal.aborted || (error instanceof UserError && error.exitCode === 2)) throw error;
        tally.failures += 1;
        reportError(error, context);
      }
    },
  });
  progress.note(
    `The schedule has ended, after ${count(tally.runs, 'run')}, of which ${tally.failures} failed.`,
  );
  return { failed: tally.failures > 0 };
}
