import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { chromium } from 'playwright-core';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { mavenJar } from '../../scripts/maven.mjs';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { nativeTrino } from '../support/java.ts';
import { createLibrary, serveLayer } from '../support/library-tables.ts';
import { findBrowser } from '../support/machine/needs.ts';
import { PACKAGE_ROOT } from '../support/project-folder.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { THOROUGH } from '../support/thorough.ts';
import { pythonPackageBin } from '../support/virtual-environment.ts';

const DRIVERS = [
  {
    groupId: 'com.mysql',
    artifactId: 'mysql-connector-j',
    version: '9.4.0',
    sha256: '49ed93c8b2bea9cb0929b85a8a28837b191d0f8eac6919fdcef16e36e2cd53b3',
  },
  {
    groupId: 'org.mariadb.jdbc',
    artifactId: 'mariadb-java-client',
    version: '3.5.6',
    sha256: 'a129703efd7b0f334564d46753de999f09b3a361489a2eb647e6020390981cc9',
  },
];
const PYMYSQL = 'pymysql==1.2.4';
const script = (name) => join(PACKAGE_ROOT, 'test/support/bi-tools', name);

let layer: SemanticLayer;
beforeAll(async () => {
  const { models, metrics } = await createLibrary();
  layer = {
    metrics,
    models: models.map((model) => ({ ...model, meta: { description: "The library's\nown" } })),
  };
});

test('both JDBC drivers browse and query', async () => {
  const [{ port }, { java }, ...jars] = await Promise.all([
    serveLayer(layer),
    nativeTrino(),
    ...DRIVERS.map(mavenJar),
  ]);
  const urls = [
    'mariadb://ADDRESS',
    'mysql://ADDRESS',
    ...(THOROUGH ? ['mysql://ADDRESS?useInformationSchema=true'] : []),
  ].map((url) => `jdbc:${url.replace('ADDRESS', `127.0.0.1:${port}/public`)}`);
  const { stdout } = await execa(java.path, [
    '-XX:TieredStopAtLevel=1',
    '-cp',
    jars.join(delimiter),
    script('Browse.java'),
    ...urls,
  ]);
  const found = [
    'catalogs [public]',
    'tables [loans, members, weekly_fees]',
    'columns [measure 3 1, ts 93 2, town 12 3, __joinField 12 4]',
    'decimal [20 2]',
    'keys [id]',
    'indexes [PRIMARY]',
    'identifier [id]',
    ...['imported []', 'exported []', 'procedures []', 'functions []'],
    'query [5.750000]',
  ];
  expect(stdout.split('\n')).toEqual(urls.flatMap(() => found));
});

test('SQLAlchemy reflects the tables, and its queries run', async () => {
  const [{ port }, bin] = await Promise.all([
    serveLayer(layer),
    pythonPackageBin('sqlalchemy', '2.0.44', '', [PYMYSQL]),
  ]);
  const { stdout, stderr } = await execa(join(bin, 'python'), [
    script('reflect.py'),
    `mysql+pymysql://me@127.0.0.1:${port}/public`,
  ]);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({
    schemas: ['public'],
    tables: ['loans', 'members', 'weekly_fees'],
    views: [],
    has: [true, false],
    types: ['BIGINT', 'INTEGER', 'VARCHAR(65535)', 'DECIMAL(20, 2)', 'TINYINT', 'DATETIME', 'DATE'],
    key: ['id'],
    comment: "The library's own",
    rows: [
      ['2024', '10.01'],
      ['2026', '13.50'],
    ],
  });
});

/** The address of a new Superset, whose user is admin. */
async function startSuperset(bin) {
  const { root } = scratchProject();
  const settings = join(root, 'superset_config.py');
  const lines = [
    'import pymysql',
    'pymysql.install_as_MySQLdb()',
    "SECRET_KEY = 'only for this test' * 3",
    'WTF_CSRF_ENABLED = False',
  ];
  writeFileSync(settings, lines.join('\n'));
  const options = { cwd: root, env: { SUPERSET_HOME: root, SUPERSET_CONFIG_PATH: settings } };
  const admin = Object.entries({
    username: 'admin',
    password: 'admin',
    firstname: 'A',
    lastname: 'B',
    email: 'a@example.com',
  });
  for (const command of [
    ['db', 'upgrade'],
    ['fab', 'create-admin', ...admin.map(([key, value]) => `--${key}=${value}`)],
    ['init'],
  ])
    await execa(join(bin, 'superset'), command, options);
  const server = execa(join(bin, 'superset'), ['run', '--host=127.0.0.1', '--port=0', '--with-threads'], {
    ...options,
    reject: false,
  });
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await server;
  });
  let log = '';
  server.stderr.on('data', (chunk) => {
    log += chunk;
  });
  return vi.waitUntil(() => /http:\/\/127\.0\.0\.1:\d+/.exec(log)?.[0], 180_000);
}

test.runIf(THOROUGH)('Superset adds the database, and draws a chart', { timeout: 1_200_000 }, async () => {
  // It needs the last three, and does not say so.
  const bin = await pythonPackageBin('apache-superset', '6.1.0', '', [
    PYMYSQL,
    'rich',
    'cachetools',
    'flask-caching==2.3.1',
  ]);
  const [{ port }, address] = [await serveLayer(layer), await startSuperset(bin)];
  const { stdout } = await execa(join(bin, 'python'), [
    script('draw_chart.py'),
    address,
    `mysql+pymysql://me@127.0.0.1:${port}/public`,
  ]);
  const { chart, ...browsed } = JSON.parse(stdout);
  expect(browsed).toEqual({ tables: ['loans', 'members', 'weekly_fees'], previewed: 7 });
  const browser = await chromium.launch({ executablePath: findBrowser() });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ baseURL: address });
  page.setDefaultTimeout(120_000);
  await page.route(
    (url) => url.origin !== address,
    (route) => route.abort(),
  );
  await page.request.post('/login/', { form: { username: 'admin', password: 'admin' } });
  const [reply] = await Promise.all([
    page.waitForResponse(/chart\/data/),
    page.goto(`/explore/?slice_id=${chart}`),
  ]);
  expect(await reply.json()).toMatchObject({
    result: [
      {
        data: [
          { lent_at: Date.UTC(2024, 0), Emma: -1.25, emma: null },
          { lent_at: Date.UTC(2026, 0), Emma: 6.5, emma: 7 },
        ],
      },
    ],
  });
  await page.locator('.chart-container canvas').first().waitFor();
});
