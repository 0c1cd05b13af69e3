import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { asyncBufferFromFile, parquetReadObjects } from 'hyparquet';
import { beforeAll, expect, test } from 'vitest';
import { silentProgress } from '../../src/core/progress.ts';
import { loadFixtures } from '../../src/engine/load/load-fixtures.ts';
import { findFixtures } from '../../src/project/fixtures.ts';
import { model, withModelCommands } from '../support/models.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { sharedCluster, sharedRows, uniqueName } from '../support/shared-cluster.ts';

// The shared cluster is the gateway, where the sources are in `memory`. Locally they are in `sources`.

const { trino, port, projectId } = sharedCluster();
const schema = uniqueName('pulled');
const numbers = (to) => `FROM UNNEST(sequence(1, ${to})) t (n)`;
const TABLES = {
  countries: `SELECT n AS id, INTERVAL '1' DAY AS wait ${numbers(5)}`,
  customers: `SELECT 301 - n AS id, 'secret' || CAST(n AS varchar) || '@example.com' AS email, 'secret' AS note,
    n % 5 + 1 AS country, DECIMAL '1.10' AS credit, TIMESTAMP '2026-10-25 01:30:00.000001 UTC' AT TIME ZONE 'Europe/Paris' AS seen,
    CAST(ROW(ARRAY[n], MAP(ARRAY[DATE '2026-01-01'], ARRAY[0.1e0])) AS ROW("a b" ARRAY(bigint), m MAP(date, double))) AS nested ${numbers(300)}`,
  orders: `SELECT n AS id, CAST(n * 7 % 300 + 1 AS varchar) AS buyer ${numbers(900)}`,
  items: `SELECT CAST(n * 11 % 900 + 1 AS bigint) AS order_id, 1 AS quantity ${numbers(1800)}`,
};

beforeAll(async () => {
  await sharedRows(`CREATE SCHEMA memory.${schema}`);
  await Promise.all(
    Object.entries(TABLES).map(([name, query]) =>
      sharedRows(`CREATE TABLE memory.${schema}.${name} AS ${query}`),
    ),
  );
  return () => sharedRows(`DROP SCHEMA memory.${schema} CASCADE`);
});

function clone(files = {}) {
  const project = withModelCommands(
    scratchProject({
      'config.yaml': `gateways:
  default: { connection: { type: trino, catalog: sources } }
  team:
    connection: { type: trino, host: 127.0.0.1, port: ${port}, http_scheme: http, user: trino, catalog: memory }
model_defaults: { dialect: trino }
`,
      'ldk.yaml': 'pull: { blank: [wait] }\n',
      'models/staged.sql': model(
        'm.staged',
        'kind VIEW',
        `SELECT id AS order_id, CAST(buyer AS integer) AS who FROM ${schema}.orders`,
      ),
      'models/wide.sql': model(
        'm.wide',
        'kind FULL',
        `SELECT quantity FROM ${schema}.items JOIN m.staged USING (order_id)
JOIN ${schema}.customers c ON c.id = who LEFT JOIN ${schema}.countries n ON n.id = c.country`,
      ),
      ...files,
    }),
  );
  const folder = join(project.root, 'fixtures/sources', schema);
  return {
    ...project,
    folder,
    pull: (...args) => project.ldk('pull', '--gateway', 'team', ...args),
    read: async (table) =>
      parquetReadObjects({
        file: await asyncBufferFromFile(join(folder, `${table}.parquet`)),
        columns: COLUMNS[table],
      }),
  };
}

const COLUMNS = { customers: ['id', 'email', 'note', 'country'] };
const distinct = (rows, column) => [...new Set(rows.map((row) => Number(row[column])))].sort((a, b) => a - b);

test('samples match through models and hashes, load with their types, and are hidden from git', async () => {
  const project = clone({ [`fixtures/sources/${schema}/orders.csv`]: 'id\n' });
  await execa('git', ['init', '--quiet'], { cwd: project.root });
  const { exitCode, stdout, stderr } = await project.pull(
    '--limit',
    '40',
    '--hash',
    'customers.id,email',
    '--blank',
    'note',
    '--verbose',
  );
  expect(exitCode, stderr).toBe(0);
  expect(stdout).toMatch(/orders.parquet: \d+ rows; hashed buyer/);
  expect(stderr).not.toMatch(/^(?:CREATE|INSERT|DROP)|secret/m);
  expect(stderr).toContain('hmac_sha256');
  expect(stderr).not.toContain(JSON.parse(readFileSync(join(project.root, '.state/pull-salt.json'), 'utf8')));
  const [countries, customers, orders, items] = await Promise.all(Object.keys(TABLES).map(project.read));
  expect([countries.length, items.length]).toEqual([5, 40]);
  expect(
    orders
      .map(({ id }) => id)
      .sort((a, b) => Number(a) - Number(b))
      .map(Number),
  ).toEqual(distinct(items, 'order_id'));
  expect(distinct(customers, 'id')).toEqual(distinct(orders, 'buyer'));
  expect(Math.max(...distinct(customers, 'id'))).toBeGreaterThan(300);
  expect(customers[0]).toMatchObject({ email: expect.stringMatching(/^\d{18}$/), note: null });
  const untracked = await execa('git', ['status', '--porcelain', '--untracked-files=all', 'fixtures'], {
    cwd: project.root,
  });
  expect(untracked.stdout).toBe('');

  const fixtures = findFixtures(project.root).filter(({ name }) => name.table === 'customers');
  const guessed = [{ name: 'id', type: 'varchar' }];
  await silentProgress.step('', (step) =>
    loadFixtures({
      trino,
      root: project.root,
      projectId,
      fixtures,
      hostedCatalogs: ['sources'],
      step,
      columnsOf: () => guessed,
    }),
  );
  const select = (catalog) =>
    trino.query(
      `SELECT id * 0, credit, seen AT TIME ZONE 'UTC', nested.m, nested."a b"[1] * 0 FROM ${catalog}.${schema}.customers LIMIT 1`,
    );
  expect(await select('sources')).toMatchObject(await select('memory'));
});

test("a filter carries over to the joined tables, and the user's files are never overwritten", async () => {
  const own = `fixtures/sources/${schema}/countries.csv`;
  const project = clone({ [own]: 'id\n1\n' });
  const first = await project.pull('--where', "customers: email LIKE 'secret1_@%' -- ten");
  expect(first.stdout, first.stderr).toContain(`${own} is yours`);
  const [customers, orders, items] = await Promise.all(['customers', 'orders', 'items'].map(project.read));
  expect([customers.length, orders.length, items.length]).toEqual([10, 30, 60]);
  expect(distinct(orders, 'buyer')).toEqual(distinct(customers, 'id'));

  const edited = `fixtures/sources/${schema}/items.parquet`;
  project.write({ [edited]: readFileSync(join(project.folder, 'orders.parquet')) });
  expect((await project.pull('items')).stderr).toContain('or that was edited since');
  expect((await project.pull('orders', '--limit', '3', '--no-gitignore')).stderr).toContain(
    'customers.parquet may not match',
  );
  expect([(await project.read('orders')).length, (await project.read('items')).length]).toEqual([3, 30]);
  const ignored = readFileSync(join(project.root, 'fixtures/.gitignore'), 'utf8');
  expect(ignored.match(/\w+(?=\.parquet)/g)).toEqual(['customers', 'items']);
});

test('a source with more columns than a fixture holds is refused by name', async () => {
  const cells = Array.from({ length: 1001 }, (_, index) => `0 AS c${index}`);
  await sharedRows(`CREATE VIEW memory.${schema}.vast AS SELECT ${cells}`);
  const project = clone({ 'models/vast.sql': model('m.vast', 'kind VIEW', `SELECT c0 FROM ${schema}.vast`) });
  expect((await project.pull()).stderr).toMatch(/at most 1,000 columns.*\.vast has more/s);
});

test('a misspelt column, or a query that fails midway, leaves no file and shows no hidden value', async () => {
  const project = clone();
  expect((await project.pull('--hash', 'customers.emial')).stderr).toContain('Did you mean customers.email?');
  const failed = await project.pull('--hash', 'email', '--where', 'customers: CAST(email AS integer) = 1');
  expect(failed.stderr).toContain('INVALID_CAST_ARGUMENT');
  expect(failed.stderr).not.toContain('secret');
  expect(readdirSync(project.root)).not.toContain('fixtures');
});
