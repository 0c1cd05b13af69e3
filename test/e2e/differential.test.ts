import { inspect } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { byColumn, clean, daily, FILES, SHARED_CONFIG, TABLES } from '../support/differential/project.ts';
import { driveSqlmesh } from '../support/differential/sqlmesh-driver.ts';
import { onDay, useModels } from '../support/models.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { defaultConfig, sharedCluster } from '../support/shared-cluster.ts';
import { sqlmeshBin } from '../support/sqlmesh.ts';
import { THOROUGH } from '../support/thorough.ts';

const at = (time) => `CAST('2026-03-${time}' AS timestamp(6))`;

beforeAll(async () => void (await sqlmeshBin()), 600_000);

test.runIf(THOROUGH)(
  'ldk and SQLMesh give the same rows through days of runs and edits',
  { timeout: 420_000 },
  async () => {
    const { ours, write, both } = await twinProjects();
    const events = new Map();
    const addEvents = (...rows) => {
      for (const [id, time, region, customer, amount] of rows)
        events.set(id, `(${id}, ${at(time)}, varchar '${region}', ${customer}, ${amount})`);
      return ours.source('events', 'id, ts, region, customer, amount', [...events.values()].join());
    };
    const setCustomers = (...rows) =>
      ours.source(
        'customers',
        'id, tier, name, updated_at',
        rows.map(([id, tier, name, time]) => `(${id}, '${tier}', '${name}', ${at(time)})`).join(),
      );

    await addEvents(
      [1, '01 00:00:00', 'n', 1, 10],
      [2, '01 23:59:59.999999', 's', 2, 25],
      [3, '02 12:00:00', 'w', null, 7],
      [4, '03 08:00:00', 'n', 1, 30],
      [5, '03 09:00:00', 's', 3, -4],
      [6, '04 00:00:00', 's', 2, 3],
    );
    await setCustomers(
      [1, 'tin', 'Ash', '01 01:00'],
      [2, 'tin', 'Bay', '01 02:00'],
      [3, 'gold', 'Cob', '02 03:00'],
    );
    await both('the first plan', 'plan', 4);

    // Event 7 is late within the lookback, and 8 beyond it. Customer 1 changes, 2 is deleted and 4 is new.
    await addEvents([7, '03 20:00:00', 'w', 3, 40], [8, '01 10:00:00', 'n', 2, 100]);
    await setCustomers(
      [1, 'gold', 'Ash', '04 10:00'],
      [3, 'gold', 'Cob', '02 03:00'],
      [4, 'tin', 'Dew', '04 11:00'],
    );
    await both('a run with late rows and a deleted key', 'run', 5);

    write({
      'models/daily.sql': daily(', COUNT(*)::BIGINT AS orders'),
      'models/by_column.sql': byColumn(', LENGTH(name)::INT AS letters'),
    });
    await both('added columns', 'plan', 5);

    // Customer 2 returns, and 3 changes only in a column that by_column does not watch.
    await addEvents([9, '05 05:00:00', 'n', 4, 12], [10, '06 06:00:00', 'n', 1, 2]);
    await setCustomers(
      [1, 'gold', 'Ash', '04 10:00'],
      [2, 'gold', 'Bay', '06 12:00'],
      [3, 'gold', 'Cobalt', '06 13:00'],
    );
    await both('a run after a missed day, with a returning key', 'run', 7);

    write({
      'models/clean.sql': clean('amount > 5'),
      'seeds/regions.csv': FILES['seeds/regions.csv'].replace('North', 'Far north'),
    });
    await both('a breaking edit and a seed edit', 'plan', 7);

    await addEvents([3, '02 12:00:00', 'w', null, 70], [9, '05 05:00:00', 'n', 4, 120]);
    await both('a restatement', 'plan', 7, { model: 'same.daily', day: '2026-03-02' });
    expect(
      await ours.lines('SELECT dy, total FROM lakehouse.same.daily WHERE total IN (12, 70, 120)'),
    ).toEqual(['2026-03-02|70', '2026-03-05|12']);
  },
);

/** The same files and sources, built by ldk in one catalog and by SQLMesh in another. */
async function twinProjects() {
  const { port, user, trino } = sharedCluster();
  const ours = await useModels('same', { ...FILES, 'config.yaml': defaultConfig() + SHARED_CONFIG });
  const theirs = scratchProject({
    ...FILES,
    'config.yaml': `gateways:
  default:
    connection: { type: trino, host: 127.0.0.1, port: ${port}, user: ${user}, http_scheme: http, catalog: abfsslhdepot }
    state_connection: { type: duckdb, database: state.db }
model_defaults:
  dialect: trino
${SHARED_CONFIG}`,
  });
  const sqlmesh = await driveSqlmesh(theirs.root);
  const contents = async (catalog, table) => {
    const { columns, rows } = await trino.query(`SELECT * FROM ${catalog}.same.${table}`);
    const line = (row) =>
      columns
        .map(({ name }, index) => `${name}=${inspect(row[index])}`)
        .sort()
        .join(' ');
    // SQLMesh shows a column that was added to an SCD model after the validity columns.
    const isValidity = ({ name }) => Number(name.startsWith('valid_'));
    return {
      columns: columns.toSorted((a, b) => isValidity(a) - isValidity(b)),
      rows: rows.map(line).sort(),
    };
  };
  return {
    ours,
    write(files) {
      for (const project of [ours, theirs]) project.write(files);
    },
    async both(step, command, day, restate?) {
      const [flag, time] = onDay(day);
      const range = restate ? ['-r', restate.model, '--start', restate.day, '--end', restate.day] : [];
      await Promise.all([
        ours.succeed(command, '--yes', flag, time, ...range),
        sqlmesh(command, {
          execution_time: time,
          ...(restate && { restate_models: [restate.model], start: restate.day, end: restate.day }),
        }),
      ]);
      await Promise.all(
        TABLES.map(async (table) => {
          const expected = await contents('abfsslhdepot', table);
          expect.soft(expected.rows, `${table} after ${step}`).not.toEqual([]);
          expect.soft(await contents('lakehouse', table), `${table} after ${step}`).toEqual(expected);
        }),
      );
    },
  };
}
