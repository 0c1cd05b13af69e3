import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { warehouseUploads } from '../../src/cluster/warehouse-uploads.ts';
import { createTrino } from '../../src/core/trino/client.ts';
import { exactJson } from '../../src/core/trino/value-text.ts';
import { KEEP_SIGNED_ZEROS } from '../../src/engine/load/duckdb.ts';
import { failure, folderWith, PARQUET_EDGES, writeParquet } from '../engine/load/files.ts';
import { sharedCluster } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';
import { checkRepeatedAppends, dying, ingest, intercepting, scratchSchema } from './loads.ts';

const text = (content) => ({ stream: Readable.from([content]), name: 'in' });

function loader(catalog) {
  const schema = scratchSchema(catalog);
  const load = (source, options = {}) =>
    ingest({ trino: schema.trino, table: schema.name('order'), source, ...options });
  return { ...schema, load, refusal: (...args) => failure(load(...args)) };
}

const COMMIT = /^(?:CREATE TABLE|INSERT INTO) \S+"order"/;

/** Three statements' worth of rows. */
const many = (last = { n: 2000 }) => ({
  objects: [...Array.from({ length: 1999 }, (_, n) => ({ n: n + 1, text: 'x'.repeat(1000) })), last],
});

test('a table is created, appended to, upserted and replaced, and refusals leave it alone', async () => {
  const { load, refusal, lines } = loader();
  const first = '{"Group": 9007199254740993, "price": 1.10, "zip": 7, "tags": ["a"]}';
  expect(await load(text(first), { types: { ZIP: 'varchar' } })).toMatchObject({ created: true, rows: 1 });
  expect(await load(text('ZIP;GROUP\n007;2\n'))).toMatchObject({
    created: false,
    absentColumns: ['price', 'tags'],
  });
  const upsert = { mode: 'upsert', key: ['GROUP'] };
  await load(
    {
      columns: ['group', 'price'],
      rows: [
        [2n, 2.5],
        [3, null],
      ],
    },
    upsert,
  );

  const refusals = [
    [text('group,price\n4,1\n5,1.005\n'), {}, /price holds "1.005", which decimal\(18,2\) cannot/, 3, 2],
    [text('group,prize\n4,1\n'), {}, /has no column "prize"/, 1, 2],
    [text('{"group": 4}\n{"prize": 1}'), { mode: 'replace' }, /has no column "prize"/, 2],
    [text('group,zip\n7,a\n8,b\n07,c\n'), upsert, /same \(group\) more than once/, 4],
    [text('zip,group\na,\n'), upsert, /group is empty, but it is the key/, 2, 2],
    [text('zip\na\n'), upsert, /no column "GROUP" to serve as the key/],
    [text('zip\na\n'), { types: { zip: 'bigint' } }, /has it as varchar/],
    [text('zip\na\n'), { ownedByModel: async () => 'm' }, /belongs to the model m/],
  ];
  for (const [source, options, message, line, column] of refusals) {
    const error = await refusal(source, options);
    expect(error.message).toMatch(message);
    expect([error.place?.line, error.place?.column]).toEqual([line, column]);
  }
  expect(await load(text('[]'), upsert)).toMatchObject({ rows: 0 });
  expect(await lines('SELECT * FROM $."order"')).toEqual([
    '2|2.50|007|null',
    '3|null|null|null',
    '9007199254740993|1.10|7|a',
  ]);

  const dir = folderWith();
  await writeParquet(join(dir, 'x.parquet'), 'SELECT [\'b\'] AS Tags, 5::TINYINT AS "group"');
  await load({ file: 'x.parquet', dir }, { mode: 'replace' });
  expect(await lines('SELECT *, typeof(price) FROM $."order"')).toEqual(['5|null|null|b|decimal(18,2)']);
});

test.each([
  ['partitioning and its comment', 'id bigint, day date'],
  ["its columns' comments and constraints", "id bigint NOT NULL COMMENT 'it''s', day date"],
])('replace keeps a table with %s as it was defined', async (_, columns) => {
  const { load, run, lines } = loader();
  await run(
    'CREATE SCHEMA $',
    `CREATE TABLE $."order" (${columns}) COMMENT 'a) b' WITH (partitioning = ARRAY['month(day)'])`,
    `INSERT INTO $."order" VALUES (1, DATE '2026-01-01'), (2, NULL)`,
  );
  const before = await lines('SHOW CREATE TABLE $."order"');
  await load(text('day,id\n2026-02-01,3\n,4\n'), { mode: 'replace' });
  expect(await lines('SELECT * FROM $."order"')).toEqual(['3|2026-02-01', '4|null']);
  expect(await lines('SHOW CREATE TABLE $."order"')).toEqual(before);
});

test('rows that are staged as SQL and as Parquet arrive alike and exact', async () => {
  const { url, user } = sharedCluster();
  const statements = [];
  const trino = createTrino({ url, user, onStatement: (statement) => statements.push(statement) });
  const { load, query, lines } = loader();
  const texts = ['', null, '~', "a|'b\\", '\0\n\r\t ', '😀é¡', 'x'.repeat(5000)];
  const objects = Array.from({ length: 1400 }, (_, n) => ({
    n: 2n ** 62n + BigInt(n),
    text: texts[n % texts.length],
    at: `2026-01-31 23:59:59.${999_999 - n}`,
    inner: n % 2 ? { list: [texts[n % texts.length]] } : null,
  }));
  await load({ objects }, { trino });
  expect(statements.join()).not.toContain('add_files');
  await load({ objects }, { trino, uploads: warehouseUploads(process.env.LDK_TEST_SHARED_ROOT) });
  expect(statements.some((statement) => statement.includes('add_files'))).toBe(true);
  const { rows } = await query('SELECT * FROM $."order" ORDER BY n');
  expect(rows).toEqual(objects.map(Object.values).flatMap((row) => [row, row]));
  expect(await lines('SHOW TABLES FROM $')).toEqual(['order']);
});

test('DuckDB casts the edges of each type as Trino does', async () => {
  const edges = {
    boolean: ['Y', 'off'],
    integer: ['-2147483648', '+2147483647', '007', '-0', '1e3'],
    bigint: ['-9223372036854775808', '9223372036854775807', '5.000'],
    'decimal(2,2)': ['.5', '-0.99', '0', '-0.0'],
    'decimal(4,1)': ['-999.9', '001', '1e-1'],
    'decimal(9,0)': ['999999999', '-1'],
    'decimal(18,6)': ['-999999999999.999999', '0.000001', '12'],
    date: ['0001-01-01', '1582-10-10', '1969-12-31', '29 Feb 2024', '9999-12-31'],
    'timestamp(6)': [
      '0001-01-01',
      '1582-10-10T01:02:03Z',
      '1969-12-31 23:59:59.999999',
      '2026-03-29 2:30 AM',
      '9999-12-31 23:59:59.999999',
    ],
  };
  const types = Object.fromEntries(Object.keys(edges).map((type, at) => [`v${at}`, type]));
  const rows = Array.from({ length: 6 }, (_, n) => [
    ...Object.values(edges).map((cells) => cells[n] ?? null),
    n,
    'x'.repeat(200_000),
  ]);
  const source = { columns: [...Object.keys(types), 'n', 'filler'], rows };
  const { load, query } = loader();
  const read = async () => (await query(`SELECT ${Object.keys(types)} FROM $."order" ORDER BY n`)).rows;
  await load(source, { types });
  const byTrino = await read();
  expect(byTrino[0].slice(0, 4)).toEqual([true, -2147483648, -(2n ** 63n), '0.50']);
  await load(source, { mode: 'replace', uploads: warehouseUploads(process.env.LDK_TEST_SHARED_ROOT) });
  expect(await read()).toEqual(byTrino);
});

test('Parquet that is copied gives the table, and the refusals, of Parquet that is read', async () => {
  const { load, refusal, query, lines } = loader();
  const uploads = warehouseUploads(process.env.LDK_TEST_SHARED_ROOT);
  const file = join(folderWith(), 'x.parquet');
  const read = async () =>
    new Set((await query('SELECT * FROM $."order"')).rows.map((row) => exactJson(row)));
  await writeParquet(file, PARQUET_EDGES, [KEEP_SIGNED_ZEROS]);
  await load({ file });
  const expected = await read();
  await writeParquet(file, `SELECT edges.* FROM (${PARQUET_EDGES}) edges, range(2000)`, [KEEP_SIGNED_ZEROS]);
  const shares = [];
  await load(
    { file },
    { uploads, onProgress: ({ phase, share }) => phase === 'loading' && shares.push(share) },
  );
  // Reading would take several batches.
  expect(shares).toEqual([1]);
  expect(await read()).toEqual(expected);
  expect(await lines('SELECT count(*) FROM $."order"')).toEqual(['12006']);

  await writeParquet(file, 'SELECT range % 49999 AS n FROM range(50000)');
  const repeated = await refusal({ file }, { mode: 'upsert', key: ['n'], uploads });
  expect(repeated.details.join()).toMatch(/rows 1 and 50000/);
  const day = "if(range < 49999, DATE '2026-01-01', DATE 'infinity')";
  await writeParquet(file, `SELECT range AS n, ${day} AS day FROM range(50000)`);
  expect((await refusal({ file }, { uploads })).message).toMatch(/In row 50000, column day holds "infinity"/);
});

test("a late bad row and Ctrl-C change nothing, and a running load's staging table is spared", async () => {
  const { load, refusal, lines } = loader();
  await load({ objects: [{ n: 0, text: '' }] });
  expect((await refusal(many({ n: 'x' }), { mode: 'replace' })).message).toMatch(/In row 2000, column n/);
  const stop = new AbortController();
  const interrupted = await refusal(many(), {
    signal: stop.signal,
    onProgress: ({ rows }) => rows > 0 && stop.abort(),
  });
  expect(interrupted.name).toBe('AbortError');
  expect(await lines('SELECT n FROM $."order"')).toEqual(['0']);
  expect(await lines('SHOW TABLES FROM $')).toEqual(['order']);

  let meanwhile: unknown;
  const uploads = async () => {
    const area = await warehouseUploads(process.env.LDK_TEST_SHARED_ROOT)('sources');
    const upload = async (...args) => {
      meanwhile = await load({ objects: [{ n: 1 }] });
      return area.upload(...args);
    };
    return { ...area, upload };
  };
  await load(many(), { uploads });
  expect(meanwhile).toMatchObject({ rows: 1 });
  expect(await lines('SELECT count(*), sum(n) FROM $."order"')).toEqual(['2002|2001001']);
});

test('an append that Ctrl-C comes too late for is a success', async () => {
  const { load, lines, trino } = loader();
  const stop = new AbortController();
  const late = intercepting(trino, COMMIT, async (send) => {
    await send();
    stop.abort();
    throw stop.signal.reason;
  });
  const uploads = warehouseUploads(process.env.LDK_TEST_SHARED_ROOT);
  expect(await load(many(), { trino: late, signal: stop.signal, uploads })).toMatchObject({
    rows: 2000,
  });
  expect(stop.signal.aborted).toBe(true);
  expect(await lines('SHOW TABLES FROM $')).toEqual(['order']);
});

test.each(['memory', 'sources'])('in %s, a repeated append knows whether the first committed', (catalog) =>
  checkRepeatedAppends(scratchSchema(catalog), COMMIT),
);

test('a failed first load takes away the schema that it made, and no other', async () => {
  const { refusal, run, lines, name } = loader();
  const fail = async () => {
    const error = await refusal(text('n\n1\n1\n'), { mode: 'upsert', key: ['n'] });
    expect(error.message).toMatch(/more than once/);
    return lines('SHOW SCHEMAS FROM sources');
  };
  expect(await fail()).not.toContain(name('order').schema);
  await run('CREATE SCHEMA $');
  expect(await fail()).toContain(name('order').schema);
});

test('a memory table takes rows in its own types, and refuses what it cannot do in one commit', async () => {
  const { load, refusal, run, lines, name } = loader('memory');
  await run(
    'CREATE SCHEMA $',
    'CREATE TABLE $."order" (n smallint, text varchar, c char(3), j json, ip ipaddress)',
    'CREATE VIEW $.v AS SELECT 1 AS n',
  );
  await load(many({ n: 0, c: 'a', j: { big: 2n ** 64n } }));
  expect(await lines('SELECT c, j, (SELECT count(*) FROM $."order") FROM $."order" WHERE n = 0')).toEqual([
    'a  |{"big":18446744073709551616}|2000',
  ]);
  expect((await refusal(text('n\n40000\n'))).message).toMatch(/smallint cannot hold/);
  expect((await refusal(text('c\nabcd\n'))).message).toMatch(/char\(3\) cannot hold/);
  expect((await refusal(text('n\n1\n'), { mode: 'replace' })).message).toMatch(
    /cannot replace rows in one commit/,
  );
  expect((await refusal(text('n\n1\n'), { table: name('v') })).message).toMatch(/is a view/);
});

test.each([{ mode: 'replace' }, { mode: 'upsert', key: ['n'] }])(
  'a killed $mode that created a memory table can be repeated, with the same rows only',
  async (options) => {
    const { trino, load, refusal, lines } = loader('memory');
    const rows = (last = 'b') => ({
      objects: [
        { n: 1, v: null, a: [1.5, null] },
        { n: 2, v: last, a: [] },
      ],
    });
    await expect(load(rows(), { ...options, trino: dying(trino, COMMIT, 'run') })).rejects.toThrow('killed');
    expect((await refusal(rows('c'), options)).message).toMatch(/in one commit/);
    expect(await load(rows(), options)).toMatchObject({ rows: 2 });
    expect(await lines('SELECT n, v FROM $."order"')).toEqual(['1|null', '2|b']);
    expect((await refusal(rows(), options)).message).toMatch(/in one commit/);
  },
);

test.runIf(THOROUGH)('the widest file loads', async () => {
  const { load, lines } = loader();
  const columns = Array.from({ length: 1000 }, (_, n) => `column_${n}`);
  await load({ columns, rows: Array.from({ length: 300 }, () => columns.map((_, n) => n)) });
  expect(await lines('SELECT sum(column_999) FROM $."order"')).toEqual(['299700']);
});
