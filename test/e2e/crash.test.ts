import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from 'vitest';
import { killRounds, readDuring, runKilled } from '../support/kills.ts';
import { model, useModels } from '../support/models.ts';
import { sharedTrino, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

// Two copies of the same models: `calm` is never disturbed, and `storm` must always match it. Each round moves
// on a day or makes an edit, so a fault in one recovery also shows in all later rounds.

const CALM = uniqueName('calm');
const STORM = uniqueName('storm');
const SOURCE = uniqueName('crash');
const TABLES = ['days', 'totals', 'appended', 'latest', 'versions', 'report'];

function models(schema, edit) {
  const window = `FROM sources.${SOURCE}.events WHERE d BETWEEN @start_date AND @end_date`;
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
    // A batch that lands twice repeats its rows.
    appended: [`kind INCREMENTAL_UNMANAGED, start '2026-03-01', ${audits}`, `SELECT id, n ${window}`],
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
  project = await useModels(SOURCE, { ...models(CALM, 0), ...models(STORM, 0) });
  await project.rows(`CREATE TABLE sources.${SOURCE}.events AS
    SELECT id, id * 100 + n AS n, date_add('day', n, DATE '2026-03-01') AS d FROM UNNEST(sequence(1, 3)) a (id), UNNEST(sequence(0, 365)) b (n)`);
  await project.apply(...clock());
});

/** Runs a command on `calm`, and then has `disturb` run it on `storm` while a reader watches. Gives the reader's errors. */
async function round(
  command: 'plan' | 'run' | 'rollback',
  disturb: (args: string[], steps: number) => Promise<unknown>,
) {
  if (command === 'run') day += 1;
  else project.write({ ...models(CALM, ++edit), ...models(STORM, edit) });
  const selecting = (name, schema) => [name, '--select-model', `${schema}.*`, '--yes', ...clock()];
  const prepare = async (schema) => {
    if (command !== 'rollback') return selecting(command, schema);
    await project.succeed(...selecting('plan', schema));
    return ['rollback', '--yes', ...clock()];
  };
  const calm = await prepare(CALM);
  const before = await contents(CALM);
  const { steps } = await runKilled(project.root, calm);
  const after = await contents(CALM);
  expect(after).not.toEqual(before);

  const storm = await prepare(STORM);
  const seen = await readDuring(
    () => contents(STORM),
    () => disturb(storm, steps),
  );

  expect(await contents(STORM)).toEqual(after);
  for (const tables of seen.filter((result) => !(result instanceof Error))) {
    for (const [index, rows] of tables.entries())
      expect([before[index], after[index]], TABLES[index]).toContain(rows);
  }
  expect(await project.lines(`SHOW TABLES FROM lakehouse.ldk__${STORM} LIKE '%stage'`)).toEqual([]);
  return seen.filter((result) => result instanceof Error);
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

for (const [command, share] of [
  ['run', 0.08],
  ['plan', 0.06],
  ['rollback', 0.06],
] as const) {
  test(
    `kill -9 of ${command}`,
    ...killRounds(share, async (killAndFinish) => {
      const readerErrors = await round(command, (args, steps) =>
        killAndFinish(project.root, args, { steps, longestDelayMs: 40 }),
      );
      expect(readerErrors).toEqual([]);
    }),
  );
}

test('a MERGE that the dead process left running lands once', async () => {
  const running = `SELECT 1 FROM system.runtime.queries WHERE query LIKE 'MERGE INTO %ldk__${STORM}"."totals%' AND state NOT IN ('FAILED', 'FINISHED')`;
  const readerErrors = await round('run', async (args) => {
    const victim = project.spawn(...args, '--verbose');
    await whenLogged(victim, (log) => /MERGE INTO \S*ldk__storm\w+"."totals/.test(log));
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
    await victim;
    await project.succeed(...args);
  });
  expect(readerErrors).toEqual([]);
});

test.runIf(THOROUGH)('a worker dies in the middle of a write', async () => {
  const { nodes } = JSON.parse((await project.succeed('status', '--json')).stdout);
  await round('run', async (args) => {
    const victim = project.spawn(...args, '--verbose');
    await whenLogged(victim, (log) => /MERGE INTO/.test(log));
    await sleep(60);
    process.kill(Number(nodes.find(({ name }) => name === 'worker-2').handle.replace('pid ', '')), 'SIGKILL');
    expect(await victim).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/worker-2/) });
    await project.succeed('up', '--no-models');
    await project.succeed(...args);
  });
});
