import { afterEach, expect, test, vi } from 'vitest';
import { runOnSchedule } from '../../../src/cli/run-schedule.ts';
import { UserError } from '../../../src/core/errors.ts';
import { silentProgress } from '../../../src/core/progress.ts';
import { folderWith } from '../../project/folder.ts';

vi.mock('node:timers/promises', () => ({ setTimeout: async (ms) => void vi.setSystemTime(Date.now() + ms) }));
afterEach(() => void vi.useRealTimers().restoreAllMocks());

const HOUR = 3_600_000;

/** From midnight UTC on 1 March 2026. Gives the time at which each run began. */
async function follow(schedule, during = (_run: number) => {}) {
  vi.setSystemTime(Date.UTC(2026, 2, 1));
  const root = folderWith({
    'a-deploy.yaml': `type: vulcan\nname: a\nspec:\n  workflow:\n    schedule: { ${schedule} }`,
  });
  const [starts, warnings] = [[], []];
  const progress = { ...silentProgress, warn: (message) => warnings.push(message) };
  const { failed } = await runOnSchedule(
    { signal: new AbortController().signal, progress },
    root,
    async () => {
      during(starts.push(new Date().toISOString().slice(11, 16)));
      return {};
    },
  );
  return { starts, warnings, failed };
}

test('runs follow every cron in its time zone, once a tick, up to endOn', async () => {
  expect(
    await follow(
      'crons: ["0 10 * * *", "0 10,12 * * *"], timezone: Asia/Tokyo, endOn: "2026-03-02T01:00:00Z", concurrencyPolicy: Forbid',
    ),
  ).toEqual({ starts: ['01:00', '03:00', '01:00'], warnings: [], failed: false });
});

test('a tick during a run is left out, and a failed run does not end the schedule', async () => {
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const outcome = await follow(
    'crons: ["@hourly"], endOn: "2026-03-01T04:30:00Z", concurrencyPolicy: Forbid',
    (run) => {
      if (run === 1) vi.setSystemTime(Date.now() + 1.5 * HOUR);
      if (run === 2) throw new UserError('The source is down.', { fix: 'Wait.' });
    },
  );
  expect(outcome).toEqual({
    starts: ['01:00', '03:00', '04:00'],
    warnings: [expect.stringContaining('02:00')],
    failed: true,
  });
});

test.each([
  ['crons: []', 'no schedule'],
  ['crons: ["* * *"]', 'not a valid cron'],
  ['crons: ["@daily"], endOn: soon', 'endOn must be a time'],
  ['crons: ["@daily"], timezone: Mars', 'must be a time zone'],
  ['crons: ["@daily"], endOn: 2026-01-01', 'has ended'],
])('%s is refused at once', async (schedule, message) => {
  await expect(follow(schedule)).rejects.toThrow(message);
});
