import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readProject } from '../../src/project/project.ts';
import { folderWith, modelFrom, projectWith, refusal } from './folder.ts';

const withProperties = (properties, others = {}) =>
  modelFrom(`MODEL (name s.m,\n${properties});\nSELECT 1 AS a`, others);
const texts = (templates) => templates.map(({ text }) => text);

const RICH = `-- One row
/* per visit. */
model (
  NAME "Shop".Visits,
  kind incremental_by_time_range (time_column (Day, '%Y%m%d'), lookback 2, batch_size 7, forward_only TRUE,),
  cron '0 */6 * * *', cron_tz 'Europe/Paris', start '2026-03-01', end "2026-04-01", allow_partials true,
  columns (Id INT, "day" TEXT, at TIMESTAMP(6), attrs STRUCT<a INT, b MAP<TEXT, INT>>, price NUMERIC(10, 2)),
  partitioned_by [day(at), bucket(id, 8), truncate(4, "day"), date_trunc('month', at), price],
  storage_format parquet, physical_properties (format_version = 2, 'sorted_by' = ARRAY['id']),
  session_properties ('iceberg.x' = 'y'),
  grain (id, day), profiles (price, profile_min(columns := (id, price)), count_records(name := 'n')),
  tags ARRAY['a b', tier:gold], owner data-team, stamp 'v2', ignored_rules NoSelectStar,
  depends_on (crm.app.users, 'web.extra'), terms (glossary.visit), column_tags (id = (pii)), dialect trino,
);
SELECT id,\u00a0-- The visit
  day
FROM web.hits WHERE day BETWEEN @start_ds AND @end_ds;`;

test('a model with every sort of property', async () => {
  expect(await modelFrom(RICH)).toMatchObject({
    key: 'lakehouse.shop.visits',
    place: { line: 3 },
    description: 'One row\nper visit.',
    kind: {
      name: 'INCREMENTAL_BY_TIME_RANGE',
      timeColumn: 'day',
      timeFormat: '%Y%m%d',
      lookback: 2,
      batchSize: 7,
      forwardOnly: true,
      onDestructiveChange: 'error',
    },
    schedule: {
      cron: '0 */6 * * *',
      cronTimeZone: 'Europe/Paris',
      unit: 'hour',
      start: '2026-03-01',
      end: '2026-04-01',
      allowPartials: true,
    },
    columns: [
      { name: 'id', type: 'integer' },
      { name: 'day', type: 'varchar' },
      { name: 'at', type: 'timestamp(6)' },
      {
        name: 'attrs',
        type: expect.stringMatching(/^row\("?a"? integer, ?"?b"? map\(varchar, ?integer\)\)$/),
      },
      { name: 'price', type: 'decimal(10,2)' },
    ],
    partitionedBy: [
      { column: 'at', transform: 'day' },
      { column: 'id', transform: 'bucket', size: 8 },
      { column: 'day', transform: 'truncate', size: 4 },
      { column: 'at', transform: 'month' },
      { column: 'price', transform: 'identity' },
    ],
    physicalProperties: { format: "'PARQUET'", format_version: '2', sorted_by: "ARRAY['id']" },
    sessionProperties: { 'iceberg.x': 'y' },
    grains: [['id', 'day']],
    profiles: ['price', 'id'],
    tags: ['a b', 'tier:gold'],
    owner: 'data-team',
    stamp: 'v2',
    ignoredRules: ['noselectstar'],
    reads: ['crm.app.users', 'lakehouse.web.extra', 'lakehouse.web.hits'],
    columnDescriptions: { id: 'The visit' },
    query: { place: { line: 15, column: 1 } },
  });
});

test('a BOM and CRLF give the same model', async () => {
  expect(await modelFrom(`\uFEFF${RICH.replaceAll('\n', '\r\n')}`)).toEqual(await modelFrom(RICH));
});

test('a damaged file is read or refused with a place, and never crashes', async () => {
  const root = folderWith({ 'models/m.sql': '' });
  const pieces = RICH.split(/\b/);
  const insert = fc.constantFrom(
    '',
    ',',
    '(',
    ')',
    '()',
    ';',
    '=',
    '@x',
    '@IF(FALSE, a)',
    'NULL',
    "''",
    '<',
    '.',
    'constructor',
    '__proto__',
  );
  await fc.assert(
    fc.asyncProperty(fc.nat(pieces.length - 1), fc.nat(3), insert, async (at, length, text) => {
      writeFileSync(join(root, 'models/m.sql'), pieces.toSpliced(at, length, text).join(''));
      const { project, problems } = await readProject(root);
      expect([...project.models, ...problems].map(({ place }) => place?.file)).toEqual(['models/m.sql']);
    }),
    { seed: 1, numRuns: 400 },
  );
});

describe('kinds', () => {
  test('the default is a daily view', async () => {
    expect(await withProperties('')).toMatchObject({
      kind: { name: 'VIEW' },
      schedule: { cron: '@daily', unit: 'day' },
    });
  });

  test('unique key keeps its SQL for later', async () => {
    const { kind } = await withProperties(`kind INCREMENTAL_BY_UNIQUE_KEY (unique_key (a, lower(b), 'C'),
      when_matched (WHEN MATCHED THEN UPDATE SET a = source.a, b = 1), merge_filter target.d > @start_date)`);
    expect(texts([...kind.uniqueKey, kind.whenMatched, kind.mergeFilter])).toEqual([
      'a',
      'lower(b)',
      '"c"',
      'WHEN MATCHED THEN UPDATE SET a = source.a, b = 1',
      'target.d > @start_date',
    ]);
  });

  test.each([
    [
      'SCD_TYPE_2 (unique_key a)',
      {
        name: 'SCD_TYPE_2_BY_TIME',
        updatedAt: 'updated_at',
        validFrom: 'valid_from',
        forwardOnly: true,
        disableRestatement: true,
        invalidateHardDeletes: false,
      },
    ],
    [
      'SCD_TYPE_2_BY_COLUMN (unique_key a, columns *, disable_restatement false, time_data_type DATE)',
      { watched: '*', updatedAt: undefined, disableRestatement: false, timeType: 'date' },
    ],
    [
      'SCD_TYPE_2_BY_COLUMN (unique_key a, columns [b, c], valid_to_name Until)',
      { watched: [{ text: 'b' }, { text: 'c' }], validTo: 'until' },
    ],
    ['INCREMENTAL_BY_PARTITION, partitioned_by a', { forwardOnly: true, disableRestatement: false }],
    ['VIEW (materialized true)', { name: 'VIEW' }],
    ["@IF(@gateway = 'default', FULL, VIEW)", { name: 'FULL' }],
  ])('%s', async (kind, expected) => {
    expect((await withProperties(`kind ${kind}`)).kind).toMatchObject(expected);
  });

  test('a seed is found from its model or the root, and its digest follows every byte', async () => {
    const seed = (path, content, rest = '') =>
      modelFrom(
        `MODEL (name s.m, kind SEED (path '${path}', csv_settings (delimiter = '\\t', na_values = ('-', -1))));${rest}`,
        { 'seeds/a.csv': content },
      );
    const long = 'a\n'.repeat(600_000);
    const { kind } = await seed('../seeds/a.csv', `${long}1`);
    expect(kind).toMatchObject({ path: 'seeds/a.csv', csv: { delimiter: '\t', naValues: ['-', '-1'] } });
    expect(await seed('$root/seeds/a.csv', `${long}1`, 'SELECT a FROM SEED();')).toMatchObject({
      kind,
      query: undefined,
      reads: [],
    });
    expect((await seed('../seeds/a.csv', `${long}2`)).kind.contentDigest).not.toBe(kind.contentDigest);
  });
});

test('statements are sorted around the query', async () => {
  const model = await modelFrom(
    `MODEL (name s.m, kind FULL);
    @DEF(source, s.first);
    @IF(@runtime_stage = 'creating', INSERT INTO logs.runs SELECT * FROM s.second);
    SELECT * FROM @source UNION ALL SELECT * FROM @this_model;
    ANALYZE @this_model;
    ON_VIRTUAL_UPDATE_BEGIN; SELECT 1; SELECT 2; ON_VIRTUAL_UPDATE_END;`,
    { 'models/second.sql': 'MODEL (name s.second); SELECT 1 AS a' },
  );
  expect(model).toMatchObject({
    reads: ['lakehouse.s.first', 'lakehouse.s.second'],
    readsItself: true,
    preStatements: [{ place: { line: 3 } }],
  });
  expect(texts([...model.scope.definitions, ...model.postStatements, ...model.onVirtualUpdate])).toEqual([
    '@DEF(source, s.first)',
    'ANALYZE @this_model',
    'SELECT 1',
    'SELECT 2',
  ]);
});

test('a Jinja block can be the query, and its variables are kept', async () => {
  const model = await modelFrom(
    "MODEL (name s.m);\nJINJA_QUERY_BEGIN;\nSELECT * FROM {{ var('from') }}.t;\nJINJA_END;",
    { 'config.yaml': 'variables: { from: web, other: 1 }' },
  );
  expect([model.reads, model.scope.variables]).toEqual([['lakehouse.web.t'], { from: { value: 'web' } }]);
});

test.each([
  '((r := eu, on := TRUE), (r := us, on := TRUE), (r := xx, on := FALSE))',
  '@EACH(@regions, x -> (r := @x, on := TRUE))',
])('blueprints %s', async (blueprints) => {
  const { models } = await projectWith({
    'config.yaml': 'variables: { regions: [eu, us], layer: gold }',
    'models/m.sql': `MODEL (name @{layer}.sales_@{r}, enabled @on, description @'In @{r}', blueprints ${blueprints});
      SELECT * FROM raw_@{r}.sales`,
  });
  expect(models.map(({ key, reads, description }) => `${key} ${reads} ${description}`)).toEqual([
    'lakehouse.gold.sales_eu lakehouse.raw_eu.sales In eu',
    'lakehouse.gold.sales_us lakehouse.raw_us.sales In us',
  ]);
});

test("model_defaults lie under the gateway's, and both under the model's own", async () => {
  const model = await withProperties(
    "start '2026-02-01', audits second, physical_properties (b = NULL, c = 3)",
    {
      'config.yaml': `
modelDefaults:
  kind: { name: INCREMENTAL_BY_TIME_RANGE, time_column: a }
  cron: '@hourly'
  start: 2026-01-01
  owner: "o'hara"
  on_destructive_change: warn
  physical_properties: { a: [x], b: 2, d: "@IF(FALSE, 1, NULL)" }
  audits: ["first(columns := [a])"]
  pre_statements: ["SELECT 1; SELECT 2"]
time_column_format: '%Y'
gateways: { g: { model_defaults: { cron: '@monthly' } } }`,
    },
  );
  expect(model).toMatchObject({
    kind: { timeColumn: 'a', timeFormat: '%Y', onDestructiveChange: 'warn' },
    schedule: { unit: 'month', start: '2026-02-01' },
    owner: "o'hara",
    audits: [{ name: 'first', place: { file: 'config.yaml', line: 9 } }, { name: 'second' }],
  });
  expect(model.physicalProperties).toEqual({ a: "ARRAY['x']", c: '3' });
  expect(texts(model.preStatements)).toEqual(['SELECT 1', 'SELECT 2']);
});

test.each([
  ['knid FULL', /no property knid. Did you mean kind/],
  ['kind = FULL', /takes no =/],
  ["kind FULL cron '@daily'", /comma is missing before cron/],
  ['kind FULL, kind VIEW', /kind is given twice/],
  ['kind FUL', /no kind FUL. Did you mean FULL/],
  ['kind FULL (lookback 1)', /FULL has no property lookback/],
  ['kind INCREMENTAL_BY_TIME_RANGE', /needs time_column/],
  ['kind INCREMENTAL_BY_TIME_RANGE (time_column a, batch_size 0)', /from 1 up/],
  [
    'kind INCREMENTAL_BY_TIME_RANGE (time_column dya), columns (day DATE)',
    /time_column names dya.*Did you mean day/,
  ],
  ['kind INCREMENTAL_BY_UNIQUE_KEY (unique_key b), columns (a INT)', /unique_key names b/],
  ['kind INCREMENTAL_BY_UNIQUE_KEY (unique_key ())', /one or more columns/],
  ['kind FULL, partitioned_by day(b), columns (a INT)', /partitioned_by names b/],
  ['kind FULL, partitioned_by week(a)', /Iceberg transforms/],
  ['kind INCREMENTAL_BY_PARTITION, partitioned_by bucket(a, 4)', /cannot replace a bucket/],
  ["kind SEED (path 'gone.csv')", /no file models\/gone.csv/],
  ["kind SEED (path 'm.sql', csv_settings (delimeter = ';'))", /Did you mean delimiter/],
  ['columns (a INT, A INT)', /column a is given twice/],
  ['columns (a INT b INT)', /is not a type/],
  ['start 2026-01-01', /single quotes/],
  ["start '01/02/2026'", /only one way/],
  ["start '2026-02-01', end '2026-01-01'", /not after the start/],
  ["cron 'daily'", /not a valid cron/],
  ['cron @daily', /in single quotes/],
  ["cron_tz 'Paris'", /time zone/],
  ["cron '@hourly', interval_unit day", /allow_partials/],
  ['dialect trinio', /trinio dialect.*--engine/],
  ['kind MANAGED', /MANAGED.*--engine/],
  ['kind INCREMENTAL_UNMANAGED (lookback 1)', /lookback/],
  ['kind INCREMENTAL_UNMANAGED, allow_partials true', /append the same rows again/],
  ["physical_version 'a'", /physical_version.*--engine/],
  ['gateway other', /gateway other than the one in use/],
  ["kind SCD_TYPE_2 (unique_key a, auto_restatement_cron 'daily')", /not a valid cron/],
  ['kind SCD_TYPE_2 (unique_key a, auto_restatement_intervals 2)', /auto_restatement_intervals/],
  ['kind SCD_TYPE_2 (unique_key a, on_additive_change ignore)', /on_additive_change ignore.*--engine/],
  ['kind SCD_TYPE_2 (unique_key a, forward_only false)', /forward_only false.*--engine/],
])('refuses %s at its line', async (properties, expected) => {
  const message = await refusal(() => withProperties(properties));
  expect(message).toMatch(/^models\/m.sql:2 /);
  expect(message).toMatch(expected);
});

test.each([
  ['SELECT 1', /:1 This file does not start with MODEL/],
  ['MODEL (kind FULL); SELECT 1', /:1 MODEL needs name/],
  ['MODEL (name m); SELECT 1', /:1 m is not a table name with a schema/],
  ['MODEL (name LDK__s.m); SELECT 1', /:1 Schemas that start with ldk__/],
  ['MODEL (name s.m\n)\nSELECT 1', /:2 A semicolon is missing/],
  ['MODEL (name s.m);\nSELCT 1', /:2 This model has no query/],
  ['MODEL (name s.m);\nSELECT 1;\nSELECT 2', /:3 A model has one query/],
  ['MODEL (name s.m); SELECT 1;\nMODEL (name s.n); SELECT 1', /:2 MODEL .* only once/],
  ['MODEL (name s.m, kind FULL);\nSELECT 1\nWHERE x > @start_ds', /:3 .*@start_ds/],
  ['MODEL (name s.m);\nSELECT * FROM s.m', /:2 lakehouse.s.m reads itself/],
  ['MODEL (name s.m, kind INCREMENTAL_BY_PARTITION); SELECT 1', /:1 .*needs partitioned_by/],
  ["MODEL (name s.m, kind SEED (path 'm.sql'));\nSELECT a FROM SEED() WHERE a > 1", /:2 .*would never run/],
  ['MODEL (name s.m); SELECT 1;\nON_VIRTUAL_UPDATE_BEGIN; SELECT 2;', /:2 .*not complete/],
  ['MODEL (name s.m, blueprints ((a := 1), (a := 2))); SELECT 1', /more than one blueprint/],
])('refuses the file %j', async (sql, expected) => {
  expect(await refusal(() => modelFrom(sql))).toMatch(expected);
});
