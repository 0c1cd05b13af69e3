import { execa } from 'execa';
import { expect, test } from 'vitest';
import { type Breakage, type Edits, expectBreakage, goodProject } from './good-project.ts';

const SEMANTIC = 'models/semantics/sales.yaml';
const SALES = 'models/gold/daily_sales.sql';
const VALUE = 'models/gold/customer_value.sql';
const DQ = 'dq/customer_value.yaml';
const WINDOW = 'ordered_at BETWEEN @start_dt AND @end_dt';
const config = (find, put): Edits => ({ 'config.yaml': [[find, put]] });
const filter = (condition): Edits => ({ [SALES]: [[WINDOW, condition]] });
const extra = (header, query): Edits => ({
  'models/extra.sql': `MODEL (\n  name gold.extra,\n  ${header}\n);\n${query}\n`,
});
const orders = (header, columns = 'ordered_at') =>
  extra(header, `SELECT ${columns} FROM shop.sales.orders WHERE ${WINDOW}`);
const BY_TIME = 'kind INCREMENTAL_BY_TIME_RANGE (time_column ordered_at)';
const IGNORED = /ignore_patterns:\n.*\n/;

const BREAKAGES: Breakage[] = [
  { finding: 'fail config-file', edits: config('linter:', 'lintr:'), at: 'lintr' },
  { finding: 'fail settings-file', edits: { 'ldk.yaml': 'trino:\n  workers: many\n' }, at: 'many' },
  { finding: 'fail settings-file', edits: { 'ldk.yaml': 'check:\n  skip: [heep]\n' }, at: 'heep' },
  { finding: 'fail project-files', edits: { [VALUE]: [['kind FULL', 'kind FULLY']] }, at: 'FULLY' },
  { finding: 'fail project-files', edits: { [SEMANTIC]: [['type: sum', 'type: total']] }, at: 'type: total' },
  {
    finding: 'fail semantic-names',
    edits: { [SEMANTIC]: [['{sales.total_orders}', '{sales.total_order}']] },
    at: 'total_order}',
  },
  {
    finding: 'warn semantic-names',
    edits: { [SEMANTIC]: [['  - { name: revenue, public: false }\n', '']] },
    at: '{sales.revenue}',
  },
  { finding: 'fail project-files', edits: { [VALUE]: [['unique_values', 'uniq']] }, at: 'uniq' },
  { finding: 'fail linter', edits: { [VALUE]: [['customers.country', 'customers.county']] }, at: 'county' },
  {
    finding: 'warn identifier-case',
    edits: {
      [SALES]: [
        ['gold.daily_sales', 'Gold.Daily_Sales'],
        ['sum(amount)', 'SUM("AMOUNT")'],
        ['AS orders', 'AS ORDERS'],
      ],
    },
    at: 'Gold',
    fixed: 'AS orders,\n  SUM("amount")',
  },
  {
    finding: 'warn identifier-case',
    edits: { 'external_models.yaml': [['order_id: BIGINT', 'ORDER_ID: BIGINT']] },
    at: 'ORDER_ID',
    fixed: 'order_id: BIGINT',
  },
  {
    finding: 'fail qualified-names',
    edits: { [SALES]: [['shop.sales', 'sales']] },
    at: 'FROM sales',
    fixed: 'FROM shop.sales.orders\n',
  },
  {
    finding: 'warn qualified-names',
    edits: {
      [DQ]: [
        [/$/, '  - failed rows:\n      fail query: |\n        SELECT *\n        FROM gold.customer_value\n'],
      ],
    },
    at: 'FROM gold',
    fixed: 'FROM lakehouse.gold.customer_value',
  },
  {
    finding: 'warn qualified-names',
    edits: {
      'audits/a.sql':
        'AUDIT (name a, standalone true);\nSELECT * FROM "gold"."daily_sales" WHERE revenue < 0',
    },
    at: 'SELECT',
    fixed: 'lakehouse."gold"."daily_sales"',
  },
  {
    finding: 'warn undeclared-sources',
    edits: { [SALES]: [['sales.orders', 'sales.returns']], 'fixtures/shop/sales/returns.csv': 'id\n' },
    at: 'returns',
  },
  {
    finding: 'warn timestamp-precision',
    edits: extra('kind FULL,\n  columns (at TIMESTAMP WITH TIME ZONE)', 'SELECT now() AS at'),
    at: 'columns',
    fixed: 'at TIMESTAMP(6) WITH',
  },
  {
    finding: 'warn timestamp-precision',
    edits: extra('kind FULL', 'SELECT CAST(now() AS timestamp(3)) AS at'),
    at: 'CAST',
  },
  {
    finding: 'warn timestamp-precision',
    edits: extra('kind FULL', 'SELECT now()::TIMESTAMP AS at'),
    at: '::',
    fixed: '::TIMESTAMP(6) AS',
  },
  { finding: 'fail time-column', edits: { [SALES]: [[' (time_column sales_date)', '']] }, at: 'kind' },
  {
    finding: 'fail time-column',
    edits: { [SALES]: [['time_column sales_date', 'time_column sale_date']] },
    at: 'MODEL',
  },
  { finding: 'fail window-filter', edits: filter('amount > 0 -- not @start_dt or @end_dt'), at: 'SELECT' },
  { finding: 'warn right-calls', edits: filter(`${WINDOW} AND right('ab', 3) = 'ab'`), at: 'right(' },
  { finding: 'warn truth-tests', edits: filter(`${WINDOW} AND (amount < 0) IS NOT TRUE`), at: 'IS NOT TRUE' },
  { finding: 'warn window-filter', edits: filter('ordered_at >= @start_dt'), at: 'SELECT' },
  {
    finding: 'fail window-filter',
    edits: filter('ordered_at >= @start_date AND ordered_at < @end_date'),
    at: 'WHERE',
    fixed: 'ordered_at <= @end_dt\n',
  },
  {
    finding: 'fail window-filter',
    edits: filter('(@start_date <= ordered_at AND @end_date > ordered_at)'),
    at: 'WHERE',
    fixed: '@end_dt >= ordered_at',
  },
  {
    finding: 'fail window-filter',
    edits: filter('ordered_at BETWEEN @start_date AND @end_date'),
    at: 'WHERE',
    fixed: 'AND @end_dt\n',
  },
  {
    finding: 'fail window-filter',
    edits: filter('ordered_at >= @start_dt AND ordered_at < CAST(@end_ds AS DATE)'),
    at: 'WHERE',
  },
  {
    finding: 'fail ignore-patterns',
    edits: config(IGNORED, '# the end'),
    at: '# This file',
    fixed: '# the end\n\nignore_patterns:\n  - "*-deploy.yaml"\n',
  },
  {
    finding: 'fail ignore-patterns',
    edits: config('"*-deploy.yaml"', 'old.sql # kept'),
    at: 'ignore_patterns',
    fixed: '  - "*-deploy.yaml"\n  - old.sql',
  },
  {
    finding: 'fail ignore-patterns',
    edits: config(IGNORED, 'ignore_patterns: [old.sql]\n'),
    at: 'ignore_patterns',
    fixed: '["*-deploy.yaml", old.sql]',
  },
  {
    finding: 'fail ignore-patterns',
    edits: config(IGNORED, 'ignore_patterns: # none\n'),
    at: 'ignore_patterns',
    fixed: ': ["*-deploy.yaml"] # none',
  },
  {
    finding: 'fail credentials',
    edits: config('type: trino\n', 'type: trino\n      password: hunter2\n'),
    at: 'password',
  },
  {
    finding: 'fail credentials',
    edits: config('type: trino\n', `type: trino\n      jwt_token: "{{ env_var('JWT', 'hunter2') }}"\n`),
    at: 'jwt_token',
  },
  {
    finding: 'fail credentials',
    edits: {
      'ldk.yaml':
        'catalogs:\n  a: { properties: { connector.name: mysql, connection-url: "jdbc:mysql://h/?user=u&password=hunter2" } }',
    },
    at: 'jdbc',
  },
  {
    finding: 'fail credentials',
    edits: {
      'trino/a.properties': 'a.oauth2.credential=id:${ENV:SECRET}\nb.oauth2.credential=id:hunter2',
    },
    at: 'b.oauth2',
  },
  {
    finding: 'fail credentials',
    edits: { 'trino/worker/etc/catalog/a.properties': 'connector.name=iceberg\ns3.aws-secret-key=hunter2' },
    at: 's3',
  },
  {
    finding: 'fail loose-jars',
    edits: { 'dependencies/java/udf.jar': '', 'dependencies/java/udfs/good.jar': '' },
    at: 'java/udf.jar',
  },
  {
    finding: 'fail loose-jars',
    edits: { 'dependencies/java/udfs/target/udf.jar': '' },
    at: 'target/udf.jar',
  },
  { finding: 'warn duckdb-state', edits: config('type: duckdb', 'type: postgres'), at: 'state_connection' },
  {
    finding: 'warn gateway-host',
    edits: {
      'config.yaml': [
        [/host: .*/, 'host: localhost # mine'],
        [/port: .*/, 'port: 18080'],
      ],
    },
    at: 'host',
    fixed: `'localhost') }}" # mine\n      port: "{{ env_var('TRINO_PORT', '18080') }}"`,
  },
  {
    finding: 'warn validated-kinds',
    edits: orders('kind INCREMENTAL_BY_UNIQUE_KEY (unique_key order_id)', 'order_id'),
    at: 'MODEL',
  },
  {
    finding: 'warn validated-kinds',
    edits: orders('kind SCD_TYPE_2_BY_COLUMN (unique_key order_id, columns (amount))', 'order_id, amount'),
    at: 'MODEL',
  },
  {
    finding: 'warn timestamp-partitions',
    edits: orders(`${BY_TIME},\n  partitioned_by (ordered_at)`),
    at: 'partitioned_by',
  },
  { finding: 'warn timestamp-partitions', edits: orders(BY_TIME), at: 'MODEL' },
  {
    finding: 'warn partition-limit',
    edits: orders(`${BY_TIME}, partitioned_by (day(ordered_at)), start '2020-01-01'`),
    at: 'MODEL',
  },
  {
    finding: 'warn unit-tests-on-duckdb',
    edits: { [VALUE]: [['sum(sales.orders)', 'sum(sales.orders) / 2']] },
    at: '/ 2',
  },
  {
    finding: 'warn unit-tests-on-duckdb',
    edits: { [VALUE]: [['sum(sales.orders)', 'try(sum(sales.orders))']] },
    at: 'try(',
  },
  {
    finding: 'warn qualified-names',
    edits: { [DQ]: [[/$/, '  - failed rows:\n      fail query: "SELECT *\\nFROM gold.customer_value"\n']] },
    at: 'FROM gold',
    fixed: 'FROM lakehouse.gold',
  },
  {
    finding: 'fail window-filter',
    edits: extra(
      `${BY_TIME}, partitioned_by day(ordered_at)`,
      "JINJA_QUERY_BEGIN;\nSELECT ordered_at FROM shop.sales.orders WHERE ordered_at >= DATE '{{ start_ds }}' AND ordered_at < DATE '{{ end_ds }}'\nJINJA_END;",
    ),
    at: 'JINJA',
  },
];

test.each(BREAKAGES)('$finding at $at', expectBreakage);

test.each<Edits>([
  {},
  filter('ordered_at >= @start_dt AND ordered_at < @end_dt'),
  filter("ordered_at >= @start_date AND ordered_at < @end_date + INTERVAL '1' DAY"),
  filter('CAST(ordered_at AS DATE) BETWEEN @start_date AND @end_date'),
  orders(`${BY_TIME}, partitioned_by (day(ordered_at))`),
  orders(`${BY_TIME.replace(')', ', batch_size 90)')}, partitioned_by (day(ordered_at)), start '2020-01-01'`),
  orders(`${BY_TIME}, partitioned_by (year(ordered_at)), start '2020-01-01'`),
  orders(BY_TIME, "date_trunc('day', ordered_at) AS ordered_at"),
  extra(
    'KIND VIEW, description "Name", column_descriptions (s = "Name")',
    "SELECT CAST(NOW() AS DATE) AS date, CAST(ROW(1) AS ROW(Name INT)) AS r, 'Name' AS s, CAST(now() AS TIMESTAMP) AS t",
  ),
  config(
    'type: trino\n',
    `type: trino\n      password: "{{ env_var('PASSWORD', '') }}"\n      # password: example\n`,
  ),
  { [VALUE]: [['sum(sales.orders)', '100.0 * sum(sales.orders) / 2']] },
  { [VALUE]: [['sum(sales.orders)', 'sum(sales.orders) / CAST(2 AS double)']] },
])('sound project %# gets no finding', async (edits) => {
  expect(await goodProject(edits).faults()).toEqual([]);
});

test('every broken file is reported at once, with what the others show and no false echo', async () => {
  const project = goodProject({
    [VALUE]: [['kind FULL', 'kind FULLY']],
    'models/staging/customers.sql': [['SELECT', "SELECT '"]],
    ...filter('true'),
    'dq/a.yaml': 'rules: [',
    'dq/b.yaml': 'depends_on: gold.nothing\nrules: []',
    'tests/test_a.yaml': 'a: 1',
    'ldk.yaml': 'runtime: [',
    'shop-deploy.yaml': [
      ['Forbid', 'Allow'],
      ['replicas: 2', 'replicas: two'],
    ],
  });
  expect((await project.faults()).map(({ rule, place }) => `${rule} ${place.file}`).sort()).toEqual([
    'concurrency-policy shop-deploy.yaml',
    'manifest-schema shop-deploy.yaml',
    'project-files dq/a.yaml',
    'project-files dq/b.yaml',
    `project-files ${VALUE}`,
    'project-files models/staging/customers.sql',
    'project-files tests/test_a.yaml',
    'settings-file ldk.yaml',
    `window-filter ${SALES}`,
  ]);
  expect((await project.check()).find(({ rule }) => rule === 'validated-kinds').status).toBe('skip');
});

test('a credential is never quoted, and counts only where git could take it', async () => {
  const project = goodProject({ 'secret.yaml': 'data:\n  GITSYNC_PASSWORD: hunter2', '.env': 'A=1' });
  await execa('git', ['init'], { cwd: project.root });
  expect(await project.findings()).toEqual(['fail credentials']);
  expect(JSON.stringify(await project.check())).not.toContain('hunter2');
  project.write({ '.gitignore': 'secret.yaml' });
  expect(await project.findings()).toEqual(['warn credentials']);
  project.write({
    '.gitignore': 'secret.yaml\n.env',
    '.secrets/erp.properties': 'connection-password=hunter2',
  });
  expect(await project.findings()).toEqual(['warn credentials']);
  project.write({ '.gitignore': 'secret.yaml\n.env\n.secrets/' });
  expect(await project.findings()).toEqual([]);
});

test('a value from the environment is hidden in a fix as in a message', async () => {
  const project = goodProject({
    '.env': 'LDK_T_TENANT=hushed_tenant',
    'config.yaml': [['linter:', 'variables: { tenant: "{{ env_var(\'LDK_T_TENANT\') }}" }\nlinter:']],
    'models/own.sql': 'MODEL (name gold.own); SELECT n FROM @{tenant}.raw.numbers',
  });
  const faults = await project.faults();
  expect(faults.find(({ rule }) => rule === 'mounted-catalogs').fix).toContain('dataos://${LDK_T_TENANT}');
  expect(JSON.stringify(faults)).not.toContain('hushed_tenant');
});

test('a repair keeps a BOM and CRLF line ends', async () => {
  const project = goodProject({
    ...filter("'😀' <> '' AND ordered_at >= @start_dt AND ordered_at < @end_date"),
    ...config(IGNORED, ''),
  });
  const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const [sales, settings] = [project.read(SALES), project.read('config.yaml')];
  project.write({ [SALES]: windows(sales), 'config.yaml': windows(settings) });
  await project.fix();
  expect(project.read(SALES)).toBe(windows(sales.replace('< @end_date', '<= @end_dt')));
  expect(project.read('config.yaml')).toBe(windows(`${settings}\nignore_patterns:\n  - "*-deploy.yaml"\n`));
});
