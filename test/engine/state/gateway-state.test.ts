import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { duckDbState } from '../../../src/engine/state/duckdb-state.ts';
import { openState } from '../../../src/engine/state/open-state.ts';
import { postgresState } from '../../../src/engine/state/postgres-state.ts';
import { put } from '../../../src/engine/state/state-store.ts';
import { loadConfig } from '../../../src/project/config/config.ts';
import { stateLocation } from '../../../src/project/config/state-location.ts';
import { startPostgres } from '../../support/postgres-server.ts';
import { scratchProject } from '../../support/scratch-project.ts';

const VALUE = 'ann@example.com';
const failed = { kind: 'dq', model: 'm', status: 'fail', blocking: false, checkedAt: 1 };
const RESULTS = [
  { ...failed, message: '1 failed row', value: '1', sample: { columns: ['email'], rows: [[VALUE]] } },
  { ...failed, message: `could not run: Cannot cast '${VALUE}'\nto INT` },
  { ...failed, message: `min(email) is ${VALUE}, not a number` },
  { ...failed, message: 'min(email) is NULL, not a number' },
  { ...failed, message: `1 group forbidden: ${VALUE}`, value: `["${VALUE}"]` },
  {
    ...failed,
    message: '2 rows',
    statistics: { rows: '2', frequent: `${VALUE} (2)`, min: VALUE, max: VALUE },
  },
];
const ENTRY = {
  id: 1,
  end: {
    outcome: 'failed',
    error: { message: VALUE, details: [VALUE], fix: VALUE, place: { file: 'm.sql' } },
  },
  loads: [{ model: 'm', error: VALUE }],
};

test.each(['as it is written', 'that 0.1.0 wrote'])("a gateway's state %s keeps no value", async (when) => {
  const gateway = '{ connection: { catalog: lake }, state_connection: { type: duckdb, database: s.db } }';
  const config = await loadConfig(
    scratchProject({ 'config.yaml': `gateways: { prod: ${gateway} }` }).root,
    'prod',
  );
  const { path, schema } = stateLocation(config);
  const isOld = when.includes('0.1.0');
  for (const result of RESULTS) {
    const writer = isOld ? duckDbState(path, schema) : openState(config);
    await writer.migrate();
    await writer.write([put('owner', 'owner', { stateId: 's' }), put('history', '1', ENTRY)]);
    await writer.recordQuality('prod', [result]);
    await writer.close();
  }
  expect(readFileSync(path).includes(VALUE)).toBe(isOld);

  const store = openState(config);
  const state = await store.read();
  const history = await store.qualityHistory('prod');
  await store.close();
  expect(readFileSync(path).includes(VALUE)).toBe(false);
  expect(state.history.get('1').end).toMatchObject({
    outcome: 'failed',
    error: { place: { file: 'm.sql' } },
  });
  expect(history).toMatchObject([
    { status: 'fail', message: '1 failed row', value: '1' },
    { message: 'could not run' },
    { message: 'min(email) is not a number' },
    { message: 'min(email) is NULL, not a number' },
    { value: expect.stringMatching(/^#/) },
    { statistics: { rows: '2' } },
  ]);
});

test('the first write removes the values that 0.1.0 left in PostgreSQL', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  const gateway = `{ connection: { catalog: lake }, state_connection: ${postgres.yaml()} }`;
  const { root } = scratchProject({ 'config.yaml': `gateways: { prod: ${gateway} }` });
  const config = await loadConfig(root, 'prod');
  const location = stateLocation(config);
  const owner = put('owner', 'owner', { stateId: 's' });
  const old = postgresState(location);
  await old.migrate();
  await old.write([owner, put('history', '1', ENTRY)]);
  await old.recordQuality('prod', RESULTS);
  await old.close();
  const stored = async () =>
    (
      await postgres.rows(
        `SELECT body FROM ${location.schema}.records UNION ALL SELECT body FROM ${location.schema}.quality`,
      )
    ).flat();

  const store = openState(config);
  await store.read();
  expect((await stored()).join()).toContain(VALUE);
  await store.write([owner]).finally(() => store.close());
  expect(await stored()).toHaveLength(2 + RESULTS.length);
  expect((await stored()).join()).not.toContain(VALUE);
}, 60_000);
