import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { sharedTrino } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

// Two copies of the same models: `calm` is never disturbed, and `storm` must always match it. Each round moves
// on a day or makes an edit, so a fault in one recovery also shows in all later rounds.

const POINTS = Number(process.env.LDK_CRASH_POINTS ?? 2);
const TABLES = ['days', 'totals', 'latest', 'versions', 'report'];

function models(schema, edit) {
  const window = 'FROM sources.crash.events WHERE d BETWEEN @start_date AND @end_date';
  const audits = 'audits (not_null(columns := n))';
  const files = {
    days: [
      `kind INCREMENTAL_BY_TIME_RANGE (time_column d, lookback 1, batch_size 12), start '2026-03-01', ${audits}`,
      `SELECT id, n + ${edit} AS n, d ${window}`,
    ],
    // Adds to what is there, so a batch that lands twice gives another total.
    totals: [
      "kind INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched (WHEN MATCHED THEN UPDATE SET target.n = target.n + source.n)), start '2026-03-01'",
      `SELECT id, sum(n) AS n ${window} GROUP BY id`,
    ],
    latest: [`kind FULL, ${audits}`, `SELECT id, max(n) AS n FROM ${schema}.days GROUP BY id`],
    versions: [
      'kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns (n))',
      `SELECT id, n${Array.from({ length: edit }, (_, index) => `, 0 AS added_${index}`).join('')} FROM ${schema}.latest`,
    ],
    report: ['kind VIEW', `SELECT id, n FROM ${schema}.latest`],
  };
  return Object.fromEntries(
    Object.entries(files).map(([name, [header, query]]) => [
      `models/${schema}/${name}.sql`,
      model(`${schema}.${name}`, header, query),
    ]),
  );
}

async function contents(schema) {
  const each = TABLES.map(
    (table) =>
      `(SELECT array_join(array_sort(array_agg(format('%s:%s', id, n))), ' ') FROM lakehouse.${schema}.${table})`,
  );
  return (
    await sharedTrino()
      .withSession({ signal: AbortSignal.timeout(30_000) })
      .query(`SELECT ${each.join(', ')}`)
  ).rows[0];
}

let project: Awaited<ReturnType<typeof useModels>>;
let day = 2;
let edit = 0;
const clock = () => ['--execution-time', new Date(Date.UTC(2026, 2, day, 6)).toISOString()];

beforeAll(async () => {
  project = await useModels('crash', { ...models('calm', 0), ...models('storm', 0) });
  await project.rows(`CREATE TABLE sources.crash.events AS
    SELECT id, id * 100 + n AS n, date_add('day', n, DATE '2026-03-01') AS d FROM UNNEST(sequence(1, 3)) a (id), UNNEST(sequence(0, 60)) b (n)`);
  await project.apply(...clock());
});

/** Runs a command on `calm`, then on `storm` while `disturb` attacks it and a reader watches, then again. */
async function round(command: 'plan' | 'run', disturb, mend = async () => {}) {
  if (command === 'run') day += 1;
  else project.write({ ...models('calm', ++edit), ...models('storm', edit) });
  const args = (schema) => [command, '--select-model', `${schema}.*`, '--yes', '--verbose', ...clock()];
  const before = await contents('calm');
  const { stderr } = await project.succeed(...args('calm'));
  const after = await contents('calm');
  expect(after).not.toEqual(before);

  const seen = [];
  let reading = true;
  const reader = (async () => {
    for (; reading; await sleep(250)) seen.push(await contents('storm').catch((error) => error));
  })();
  const victim = project.spawn(...args('storm'));
  await disturb(victim, statementsIn(stderr));
  const ended = await victim;
  await mend();
  await project.succeed(...args('storm')).finally(() => {
    reading = false;
  });
  await reader;

  expect(await contents('storm')).toEqual(after);
  for (const tables of seen.filter((result) => !(result instanceof Error))) {
    for (const [index, rows] of tables.entries())
      expect([before[index], after[index]], TABLES[index]).toContain(rows);
  }
  expect(await project.lines("SHOW TABLES FROM lakehouse.ldk__storm LIKE '%stage'")).toEqual([]);
  return { ended, readerErrors: seen.filter((result) => result instanceof Error) };
}

function statementsIn(log) {
  return log.match(/^(SELECT|CREATE|MERGE|INSERT|ALTER|DROP|EXPLAIN)\b/gm)?.length ?? 0;
}

/** Resolves once the command's log satisfies `reached`. */
function whenLogged(victim, reached) {
  let log = '';
  return new Promise((resolve, reject) => {
    victim.stderr.on('data', (chunk) => {
      log += chunk;
      if (reached(log)) resolve(undefined);
    });
    victim.on('close', () => reject(new Error(`The command ended first:\n${log}`)));
  });
}

const points = fc.sample(
  fc.record({
    percent: fc.noBias(fc.integer({ min: 10, max: 97 })),
    delayMs: fc.noBias(fc.integer({ min: 0, max: 200 })),
  }),
  { seed: 2026, numRuns: POINTS },
);

test.each(points.map((point, index) => ({ ...point, command: index % 2 ? 'plan' : 'run' })))(
  'kill -9 of $command, $delayMs ms after $percent% of its statements',
  async ({ command, percent, delayMs }) => {
    const { ended, readerErrors } = await round(command, async (victim, statements) => {
      await whenLogged(victim, (log) => statementsIn(log) >= Math.floor((statements * percent) / 100));
      // The last statements are so quick that the command would end during a delay.
      await sleep(percent > 75 ? 0 : delayMs);
      victim.kill('SIGKILL');
    });
    expect(ended.signal).toBe('SIGKILL');
    expect(readerErrors).toEqual([]);
  },
);

test('a MERGE that the dead process left running lands once', async () => {
  const running = `SELECT 1 FROM system.runtime.queries WHERE query LIKE 'MERGE INTO %ldk__storm"."totals%' AND state NOT IN ('FAILED', 'FINISHED')`;
  const { readerErrors } = await round('run', async (victim) => {
    await whenLogged(victim, (log) => /MERGE INTO \S*ldk__storm"."totals/.test(log));
    // A statement cannot finish while its client is stopped, so what is seen running is left running.
    let leftRunning = [];
    for (let tries = 0; tries < 20 && leftRunning.length === 0; tries += 1) {
      victim.kill('SIGCONT');
      await sleep(40);
      victim.kill('SIGSTOP');
      leftRunning = await project.rows(running);
    }
    victim.kill('SIGKILL');
    expect(leftRunning).toHaveLength(1);
  });
  expect(readerErrors).toEqual([]);
});

test.runIf(THOROUGH)('a worker dies in the middle of a write', async () => {
  const { nodes } = JSON.parse((await project.succeed('status', '--json')).stdout);
  const { ended } = await round(
    'run',
    async (victim) => {
      await whenLogged(victim, (log) => /MERGE INTO/.test(log));
      await sleep(60);
      process.kill(
        Number(nodes.find(({ name }) => name === 'worker-2').handle.replace('pid ', '')),
        'SIGKILL',
      );
    },
    () => project.succeed('up', '--no-models'),
  );
  expect(ended.exitCode).toBe(1);
  expect(ended.stderr).toMatch(/worker-2/);
});
