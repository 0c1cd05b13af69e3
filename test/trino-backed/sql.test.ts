import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bindTables, type Resolver } from '../../src/core/sql/bind-tables.ts';
import { joinSql } from '../../src/core/sql/fragment.ts';
import { quoteTable } from '../../src/core/sql/names.ts';
import { toSql } from '../../src/core/sql/print.ts';
import { scanTables } from '../../src/core/sql/scan-tables.ts';
import { castToStored, icebergType, normalizeType } from '../../src/core/sql/types.ts';
import type { Trino } from '../../src/core/trino/trino.ts';
import { HARD_QUERIES } from '../core/sql/hard-queries.ts';
import { render, rendered, windowOf } from '../core/sql/helpers.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

let trino: Trino;

beforeAll(async () => {
  trino = sharedTrino().withSession({ catalog: 'tpch' });
  await trino.query('CREATE SCHEMA lakehouse.sql_tests');
});

afterAll(() => trino.query('DROP SCHEMA lakehouse.sql_tests CASCADE'));

describe('tables', () => {
  async function tablesRead(query: string) {
    const { rows } = await trino.query(`EXPLAIN (TYPE IO, FORMAT JSON) ${query}`);
    const inputs: { table: { schemaTable: { schema: string; table: string } } }[] = JSON.parse(
      String(rows[0]?.[0]),
    ).inputTableColumnInfos;
    return new Set(inputs.map(({ table: { schemaTable } }) => `${schemaTable.schema}.${schemaTable.table}`));
  }

  test.each(HARD_QUERIES)(
    'Trino reads what the scanner finds in hard query %#, and what is bound',
    async (query) => {
      const tokens = rendered(query);
      const tables = scanTables(tokens, 'tpch').map(({ name }) => name.table);
      const inSchema = (schema: string) => new Set(tables.map((table) => `${schema}.${table}`));
      const asTable: Resolver = (name) => ({ table: { ...name, schema: 'sf1' } });
      const asQuery: Resolver = (name) => ({
        query: joinSql([`SELECT * FROM ${quoteTable({ ...name, schema: 'sf100' })}`]),
      });
      const queries = [
        query,
        bindTables(tokens, 'tpch', asTable).text,
        bindTables(tokens, 'tpch', asQuery).text,
      ];
      expect(await Promise.all(queries.map(tablesRead))).toEqual(['tiny', 'sf1', 'sf100'].map(inSchema));
    },
  );

  test('tables of one name in two schemas stay apart', async () => {
    const query = `SELECT tiny.region.name, sf1.region.name FROM tiny.region, sf1.region
      WHERE tiny.region.regionkey = 0 AND tpch.sf1.region.regionkey = 1`;
    const bound = bindTables(rendered(query), 'tpch', (name) => ({ table: { ...name, table: 'nation' } }));
    const { rows } = await trino.query(`${bound.text} ORDER BY 1, 2 LIMIT 1`);
    expect(rows).toEqual([['ALGERIA', 'ARGENTINA']]);
  });

  test('an error points into the file, past macros and bound names', async () => {
    const query =
      'SELECT @EACH([1, 2], n -> n::text),\n  @start_dt, tiny.region.name, oops\nFROM tiny.region';
    const bound = bindTables(rendered(query), 'tpch', (name) => ({ table: { ...name, schema: 'sf1' } }));
    await expect(trino.query(bound)).rejects.toMatchObject({ place: { file: 'm.sql', line: 2, column: 32 } });
  });
});

describe('windows', () => {
  const FILTERS = [
    'ts BETWEEN @start_dt AND @end_dt',
    'ts >= @start_dt AND ts < @end_dt',
    '@start_dtntz <= ts AND (@end_dtntz) > ts',
    'ts BETWEEN CAST(@start_dt AS TIMESTAMP) AND CAST(@end_dt AS TIMESTAMP)',
    'ts >= @start_ts::timestamp AND ts <= @end_ts::timestamp',
    'NOT ts NOT BETWEEN @start_tstz::timestamptz AND @end_tstz::timestamptz',
    '@DEF(stop, @end_dt); @DEF(within, c -> c BETWEEN @start_dt AND @stop); @within(ts)',
    "ts + INTERVAL 2 HOURS BETWEEN date_add('hour', 2, @start_dt) AND @end_dt + INTERVAL '2' HOUR",
    'CAST(CAST(ts AS timestamp(12)) AS varchar) BETWEEN @start_ts AND @end_ts',
    "JINJA_QUERY_BEGIN; ts >= TIMESTAMP '{{ start_ts }}' AND ts < TIMESTAMP '{{ end_ts }}'; JINJA_END",
  ];
  const BATCHES = [
    windowOf('2026-03-01', '2026-03-02'),
    windowOf('2026-03-02', '2026-03-02T01:00Z'),
    windowOf('2026-03-02T01:00Z', '2026-03-04'),
  ];

  test.each([
    ['timestamp(3)', ['999']],
    ['timestamp(6) with time zone', ['999', '999999']],
    ['timestamp(9)', ['999', '999999', '9999995', '999999999']],
  ])('every %s row is in exactly its own batch', async (type, fractions) => {
    const second = (ms: number) => new Date(ms).toISOString().slice(0, 19).replace('T', ' ');
    const rows = BATCHES.flatMap(({ start, end }, batch) =>
      [second(start), ...fractions.map((fraction) => `${second(end - 1)}.${fraction}`)].map(
        (time) => `(${batch}, CAST('${time}' AS ${type}))`,
      ),
    );
    const loaded = FILTERS.map((filter) => `ARRAY[${BATCHES.map((window) => render(filter, { window }))}]`);
    const result = await trino.query(`SELECT batch, ${loaded} FROM (VALUES ${rows}) t (batch, ts)`);
    expect(result.rows).toHaveLength(rows.length);
    for (const [batch, ...byFilter] of result.rows) {
      expect(byFilter).toEqual(FILTERS.map(() => BATCHES.map((_, index) => index === batch)));
    }
  });
});

test('macros and foreign spellings give the right values', async () => {
  const cases = [
    ["@GENERATE_SURROGATE_KEY('a', NULL, 1)", '4d307a28bcbc1641693fec668c13ffd8'],
    ['@SAFE_DIV(1, 2) + 1 / @SAFE_DIV(1, 4)', 4.5],
    ['@SAFE_DIV(1, 0)', null],
    ['[@SAFE_ADD(1, NULL), @SAFE_SUB(5, 1 + 1), @SAFE_ADD(NULL, NULL)]', [1, 3, null]],
    ["DATE '2026-01-31' + INTERVAL '2 weeks' + INTERVAL 1 QUARTER", '2026-05-14'],
    ["['Ab' ILIKE 'a%', 'Ab' NOT RLIKE '^a', NULL <=> NULL]", [true, true, true]],
    [
      '[NULL IS NOT TRUE, NULL IS FALSE, 1 IN (2, NULL) IS NOT FALSE, 1 IS NULL IS TRUE]',
      [true, false, true, false],
    ],
    ["RIGHT('abc', 5) || '|' || RIGHT('abc', 0) || '|' || RIGHT('', 2)", 'abc||'],
    ["LEFT('abc', 2) || RIGHT('abc', 1 + 1) || IIF(LEN('a') == 1, NVL(NULL, '!'), '')", 'abbc!'],
    [`'{"a b": 1}' ->> 'a b'`, '1'],
    ["DATEDIFF(DATE_TRUNC(month, CURRENT_DATE()), DATE '2026-02-27')::int", 2],
    ['EXTRACT(EPOCH FROM now())', 1772424306.12],
    ["concat_ws(' ', localtimestamp(0)::text, current_time::text)", '2026-03-02 04:05:06 04:05:06.120+00:00'],
  ] as const;
  const query = rendered(`SELECT ${cases.map(([expression]) => `${expression},`).join(' ')}`, {
    stage: 'testing',
  });
  expect((await trino.query(toSql(query))).rows).toEqual([cases.map(([, value]) => value)]);
});

test('Iceberg stores each widened type, reports it back and keeps the value', async () => {
  const cases = [
    ["TINYINT '-128'", -128],
    ["ARRAY[SMALLINT '7']", [7]],
    ["CAST('a' AS char(3))", 'a  '],
    ["'abc'", 'abc'],
    ['NULL', null],
    ['ARRAY[]', []],
    ['1.50', '1.50'],
    ["IPADDRESS '10.0.0.1'", '10.0.0.1'],
    ["TIME '01:02:03'", '01:02:03.000000'],
    ["TIMESTAMP '2026-03-01 23:59:59.999'", '2026-03-01 23:59:59.999000'],
    ["TIMESTAMP '2026-03-01 01:00:00 +01:00'", '2026-03-01 00:00:00.000000 UTC'],
    [`JSON '"a"'`, '"a"'],
    [`MAP(ARRAY['k'], ARRAY[ARRAY[JSON '{"a":1}', NULL]])`, { k: ['{"a":1}', null] }],
    [
      `CAST(ARRAY[ROW(JSON '[1]', 'a'), NULL] AS array(row(j json, "order" char(2))))`,
      [{ j: '[1]', order: 'a ' }, null],
    ],
    ['CAST(ROW(1) AS row("Id" smallint))', { id: 1 }],
  ] as const;
  const source = `SELECT ${cases.map(([expression], index) => `${expression} AS c${index}`)}`;
  const { columns } = await trino.query(source);
  const casts = columns.map(({ name, type }) => `${castToStored(name, type)} AS ${name}`);
  await trino.query(`CREATE TABLE lakehouse.sql_tests.widened AS SELECT ${casts} FROM (${source})`);
  const stored = await trino.query('TABLE lakehouse.sql_tests.widened');
  expect(stored.columns.map(({ type }) => normalizeType(type))).toEqual(
    columns.map(({ type }) => icebergType(type)),
  );
  expect(stored.rows).toEqual([cases.map(([, value]) => value)]);
});
