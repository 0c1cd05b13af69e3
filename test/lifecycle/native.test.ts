import { afterAll, expect, test } from 'vitest';
import { failedUp, status, up } from '../support/cluster-commands.ts';
import { CLOSED_PORT } from '../support/listener.ts';
import { expectClosedToStrangers } from '../support/login.ts';
import { newProject } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

// Each gets a read-only key of its own, which the release must know for the cluster to start.
const lake = `hive.metastore: file, hive.metastore.catalog.dir: "file://${newProject().root}", fs.hadoop.enabled: true`;
const lakeCatalogs = `  hive: { properties: { connector.name: hive, ${lake} } }
  delta: { properties: { connector.name: delta_lake, ${lake} } }`;

const old = newProject({
  'ldk.yaml': `runtime: native
trino: { version: 434, workers: ${THOROUGH ? 1 : 0} }
catalogs:
  guarded: { properties: { connector.name: memory } }
${lakeCatalogs}
`,
});
const small = newProject({
  'ldk.yaml': `runtime: native\ntrino: { workers: 0, memory: 768Mi }\ncatalogs:\n${lakeCatalogs}\n`,
});

afterAll(() => Promise.all([old.ldk('down'), small.ldk('down')]));

test('two projects that start at the same moment get a port each, and keep apart', async () => {
  const clusters = await Promise.all([up(old), up(small)]);
  expect(clusters[0].port).not.toBe(clusters[1].port);
  expect(clusters.map(({ stderr }) => stderr).join()).toMatch(
    /Port \d+ is taken by the ldk project in .*, so this/,
  );
  expect(await old.rows('SELECT version()')).toEqual([[expect.stringMatching(/^434/)]]);
  expect(await small.rows('SELECT version()')).toEqual([['476']]);
});

test('Trino 434 holds Iceberg tables and views, and guards a catalog', async () => {
  await old.rows('CREATE SCHEMA lakehouse.s');
  await old.rows('CREATE TABLE lakehouse.s.t AS SELECT 1 AS a');
  await old.rows('CREATE OR REPLACE TABLE lakehouse.s.t AS SELECT 2 AS a');
  await old.rows('CREATE VIEW lakehouse.s.v AS SELECT a FROM lakehouse.s.t');
  expect(await old.rows('SELECT * FROM lakehouse.s.v')).toEqual([[2]]);
  await expect(old.rows('CREATE TABLE guarded.default.t (a int)')).rejects.toThrow('Access Denied');
  const kill = "CALL system.runtime.kill_query('20200101_000000_00000_aaaaa', 'test')";
  await expect(old.rows(kill)).rejects.toThrow('not found');
});

test('Trino 434 answers no client without the password', () => expectClosedToStrangers(old, true));

test('the smallest node can write a table, and when its heap is used up status says so', async () => {
  await small.rows('CREATE SCHEMA lakehouse.s');
  await small.rows('CREATE TABLE lakehouse.s.t AS SELECT 1 AS a');
  // Trino does not count what one expression allocates.
  const hog = `SELECT cardinality(transform(sequence(1, 9000), n -> rpad(cast(n + random(9) AS varchar), 900000, 'x')))`;
  await expect(small.rows(hog)).rejects.toThrow();
  await expect
    .poll(async () => (await status(small)).nodes[0]?.problem?.message, { timeout: 20_000 })
    .toContain('ran out of memory');
});

test('a pinned port that another project holds is an error that names that project', async () => {
  const port = new URL((await status(old)).url ?? '').port;
  small.write({
    'config.yaml': `gateways:\n  default:\n    connection:\n      host: localhost\n      port: ${port}\n`,
  });
  expect(await failedUp(small)).toMatchObject({
    message: `Port ${port} is taken by the ldk project in ${old.root}.`,
    file: 'config.yaml',
    line: 5,
  });
});

test.runIf(THOROUGH)(
  'an unknown connector, and a catalog that loads but does not answer, each name their line',
  async () => {
    await old.ldk('down');
    small.remove('config.yaml');
    const withCatalog = (properties: string) => ({
      'ldk.yaml': `trino: { workers: 0 }\ncatalogs:\n  erp:\n    properties:\n${properties.replace(/^/gm, '      ')}\n`,
    });
    small.write(withCatalog('connector.name: postgress'));
    expect(await failedUp(small)).toMatchObject({
      message: expect.stringContaining("connector 'postgress'"),
      line: 5,
    });

    small.write({ '.env': 'ERP_PASSWORD=hunter2-secret\n' });
    const url = `jdbc:postgresql://127.0.0.1:${CLOSED_PORT}/erp?password={{ env_var('ERP_PASSWORD') }}`;
    small.write(withCatalog(`connector.name: postgresql\nconnection-url: "${url}"`));
    const error = await failedUp(small);
    expect(error).toMatchObject({
      message: expect.stringMatching(/catalog erp does not answer.*refused/),
      line: 3,
    });
    expect(error.stderr + (await small.ldk('logs')).stdout).not.toContain('hunter2');
  },
);
