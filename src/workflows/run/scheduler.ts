import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../core/errors.ts';
import type { Manifest } from '../../project/manifest/types.ts';
import { nextTick } from '../../project/models/cron.ts';

/** When the platform would run the project. */
interface Timetable {
  readonly crons: readonly string[];
  readonly timeZone: string;
  /** No run starts later. */
  readonly endOn: number;
}

interface Follower {
  readonly signal: AbortSignal;
  onWait(tick: number): void;
  /** For the first tick that came while a run was still going. */
  onOverrun(tick: number): void;
  run(tick: number): Promise<void>;
}

/** Timers stand still while a laptop sleeps, so the clock is read again this often. */
const LONGEST_SLEEP_MS = 10_000;

export function timetableOf(manifest: Manifest | undefined, now: number): Timetable {
  const schedule = manifest?.schedule;
  const written = manifest?.yaml.at('spec', 'workflow', 'schedule');
  const problem = schedule?.cronProblems[0] ?? manifest?.problemsAt('spec', 'workflow', 'schedule')[0];
  if (problem) throw problem;
  if (!schedule || schedule.crons.length === 0) {
    throw new UserError(
      `There is no schedule to follow: ${manifest ? `${manifest.file} has no crons` : 'the project has no deploy manifest'}.`,
      {
        code: 'manifest',
        place: written?.place,
        fix: 'Give spec.workflow.schedule.crons in <name>-deploy.yaml.',
      },
    );
  }
  const timetable = {
    crons: schedule.crons.map(({ value }) => value),
    timeZone: schedule.timezone?.value ?? 'UTC',
    endOn: schedule.endOn?.value ?? Infinity,
  };
  if (tickAfter(timetable, now) <= timetable.endOn) return timetable;
  throw new UserError('The schedule has ended: no tick is left before endOn.', {
    code: 'manifest',
    place: schedule.endOn?.place,
    fix: 'Give endOn a later date.',
  });
}

/** Runs at each tick until the end. Runs never overlap, and ticks that were missed are not made up. */
export async function followTimetable(timetable: Timetable, follower: Follower): Promise<void> {
  const { signal } = follower;
  for (let tick = tickAfter(timetable, Date.now()); tick <= timetable.endOn; ) {
    follower.onWait(tick);
    while (Date.now() < tick)
      await sleep(Math.min(tick - Date.now(), LONGEST_SLEEP_MS), undefined, { signal });
    const following = tickAfter(timetable, Date.now());
    // Waking from a long sleep, the schedule may be over.
    if (Date.now() > timetable.endOn && following > tickAfter(timetable, tick)) return;
    await follower.run(tick);
    signal.throwIfAborted();
    tick = Math.max(following, tickAfter(timetable, Date.now()));
    if (following < tick && following <= timetable.endOn) follower.onOverrun(following);
  }
}

function tickAfter({ crons, timeZone }: Timetable, time: number): number {
  return Math.min(...crons.map((cron) => nextTick({ cron, cronTimeZone: timeZone }, time)));
}
