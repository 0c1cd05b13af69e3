import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { diffRelations, diffTables, relationOf } from '../../src/workflows/diff/tables.ts';
import { sharedTrino } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

const trino = sharedTrino();

async function diff(first: string, second: string, options = {}, session = trino) {
  const [before, after] = await Promise.all([first, second].map((query) => relationOf(trino, query)));
  return diffRelations(session, { before, after }, options);
}

/** No two values of a type are the same, though Trino's `=` says so of some, and NULL of others. */
const VALUES = {
  bigint: ['9007199254740992', '9007199254740993'],
  double: ['0e0', '-0e0', 'nan()', 'infinity()', '0.1e0', '0.10000000000000002e0'],
  real: ["'0'", "'-0'", "'NaN'"],
  'decimal(38,20)': ["'1.00000000000000000001'", "'1'"],
  varchar: ["''", "' '", "'NULL'", "'a'", "'A'"],
  varbinary: ["X''", "X'00'"],
  'timestamp(6)': ["'2026-03-01 00:00:00.000001'", "'2026-03-01 00:00:00.000002'"],
  'timestamp(6) with time zone': [
    "'2026-03-01 00:00:00.000001 UTC'",
    "'2026-03-01 00:00:00.000002 UTC'",
    "'2026-03-01 01:00:00.000001 Europe/Paris'",
    "'2026-03-01 01:00:00.000001 Europe/Berlin'",
  ],
  'array(double)': ['ARRAY[]', 'ARRAY[NULL]', 'ARRAY[0e0, NULL]', 'ARRAY[-0e0, NULL]', 'ARRAY[NULL, nan()]'],
  'map(varchar, integer)': [
    'MAP()',
    "MAP(ARRAY['a'], ARRAY[NULL])",
    "MAP(ARRAY['b'], ARRAY[NULL])",
    "MAP(ARRAY['a'], ARRAY[1])",
  ],
  'row(a integer, b array(varchar))': [
    'ROW(NULL, NULL)',
    'ROW(1, NULL)',
    'ROW(1, ARRAY[NULL])',
    "ROW(1, ARRAY['a,b'])",
    "ROW(1, ARRAY['a', 'b'])",
  ],
  'map(array(real), row(t time(6)))': [
    "MAP(ARRAY[ARRAY[REAL '0']], ARRAY[NULL])",
    "MAP(ARRAY[ARRAY[REAL '-0']], ARRAY[NULL])",
    "MAP(ARRAY[ARRAY[REAL '0']], ARRAY[ROW(TIME '01:00:00.000001')])",
  ],
  json: ["JSON 'null'", "JSON '1'", `JSON '"1"'`],
};

function tableSql(types: string[], rows: string[][]) {
  const cells = (row) =>
    `ROW(${types.map((type, index) => `CAST(${row[index] ?? 'NULL'} AS ${type})`).join(', ')})`;
  const names = types.map((_, index) => `c${index}`).join(', ');
  return `SELECT * FROM (VALUES ${(rows.length > 0 ? rows : [[]]).map(cells).join(', ')}) AS t (${names}) WHERE ${rows.length > 0}`;
}

/** The same comparison, of the literals' text. */
function expectedOf(before: string[][], after: string[][], keyLength: number) {
  const keyOf = (row) => JSON.stringify(row.slice(0, keyLength || undefined));
  const rows = { before: before.length, after: after.length, added: 0, removed: 0, changed: 0, unchanged: 0 };
  const duplicateKeys = { before: 0, after: 0 };
  const columns = {};
  for (const key of new Set([...before, ...after].map(keyOf))) {
    const [old, fresh] = [before, after].map((table) => table.filter((row) => keyOf(row) === key));
    if (keyLength > 0 && old.length > 1) duplicateKeys.before++;
    if (keyLength > 0 && fresh.length > 1) duplicateKeys.after++;
    if (old.length === 1 && fresh.length === 1 && !isDeepStrictEqual(old, fresh)) {
      rows.changed++;
      for (const [index, value] of old[0].entries())
        if (value !== fresh[0][index]) columns[`c${index}`] = (columns[`c${index}`] ?? 0) + 1;
      continue;
    }
    for (const row of old) {
      const match = fresh.findIndex((each) => isDeepStrictEqual(each, row));
      rows[match < 0 ? 'removed' : 'unchanged']++;
      if (match >= 0) fresh.splice(match, 1);
    }
    rows.added += fresh.length;
  }
  return { rows, duplicateKeys, columns };
}

const cases = fc.shuffledSubarray(Object.keys(VALUES), { minLength: 3, maxLength: 5 }).chain((types) => {
  const cells = types.map((type) => fc.constantFrom('NULL', ...VALUES[type]));
  const row = fc.tuple(...cells);
  const edit = fc.tuple(...cells.map((cell) => fc.option(cell, { freq: 2 })));
  return fc.record({
    types: fc.constant(types),
    keyLength: fc.constantFrom(0, 1, 2, 2),
    rows: fc.array(fc.tuple(row, edit, fc.constantFrom('keep', 'edit', 'edit', 'add', 'remove', 'repeat')), {
      maxLength: 14,
      size: 'max',
    }),
  });
});

test('random tables give the counts of a plain comparison', { timeout: 600_000 }, async () => {
  const property = fc.asyncProperty(cases, async ({ types, keyLength, rows }) => {
    const before = rows.flatMap(([row, , fate]) => (fate === 'add' ? [] : [row]));
    const after = rows.flatMap(([row, edit, fate]) => {
      if (fate === 'edit')
        return [row.map((value, index) => (index < keyLength ? value : (edit[index] ?? value)))];
      return { remove: [], repeat: [row, row] }[fate] ?? [row];
    });
    const key = types.slice(0, keyLength).map((_, index) => `c${index}`);
    const found = await diff(tableSql(types, before), tableSql(types, after.toReversed()), {
      key,
      samples: 100,
    });
    const columns = Object.fromEntries(found.columns.changed.map(({ name, rows }) => [name, rows]));
    expect({ rows: found.rows, duplicateKeys: found.duplicateKeys, columns }).toEqual(
      expectedOf(before, after, keyLength),
    );
    const times = (samples) => samples.reduce((sum, each) => sum + (each.times ?? 1), 0);
    for (const kind of ['added', 'removed', 'changed'])
      expect(times(found.samples[kind])).toBe(found.rows[kind]);
  });
  await fc.assert(property, { seed: 17, numRuns: THOROUGH ? 150 : 12, endOnFailure: true });
});

test.each([[['id']], [[]]])('the far columns of a wide table compare as near ones do, by %j', async (key) => {
  const types = Object.keys(VALUES).slice(0, THOROUGH ? undefined : 2);
  const fillers = Array.from({ length: 94 }, (_, index) => `f${index}`);
  const table = (ids, pick, more) => {
    const cells = types.map((type, column) => {
      const choices = VALUES[type].map((value) => `CAST(${value} AS ${type})`);
      return `element_at(ARRAY[${choices.join(', ')}], ${pick}) AS c${column}`;
    });
    return `SELECT ${['id', ...more.map((name) => `0 AS ${name}`), ...cells]} FROM UNNEST(ARRAY[${ids}]) AS t (id)`;
  };
  const compare = async (more) => {
    const [before, after] = [
      table('1, 2, 3, 4, 6, 6', 'id', more),
      table('1, 2, 3, 5, 6', '4 - id % 4', more),
    ];
    return JSON.stringify(await diff(before, after, { key }), (name, value) =>
      fillers.includes(name) && value === 0 ? undefined : typeof value === 'bigint' ? `${value}` : value,
    );
  };
  expect(await compare(fillers)).toBe(await compare([]));
});

test('each value differs from every other of its type, and not from itself', async () => {
  const types = Object.keys(VALUES);
  const pairs = Array.from({ length: 49 }, (_, index) => [Math.floor(index / 7), index % 7]);
  const table = (side) => {
    const cells = types.map((type, column) => {
      const choices = VALUES[type].map((value) => `CAST(${value} AS ${type})`);
      return `element_at(ARRAY[${choices.join(', ')}], ${side} + 1) AS c${column}`;
    });
    return `SELECT id, ${cells.join(', ')} FROM UNNEST(sequence(0, 48)) AS t (id)`;
  };
  const { columns } = await diff(table('id / 7'), table('id % 7'), { key: ['id'] });
  expect(columns.changed.map(({ rows }) => rows)).toEqual(
    types.map((type) => pairs.filter(([a, b]) => VALUES[type][a] !== VALUES[type][b]).length),
  );
});

test('a retyped column has changed only where its values have', async () => {
  const same = [
    ['1', "BIGINT '1'"],
    ['1.50', '1.5000'],
    ['0.1', '0.1e0'],
    ["REAL '0.5'", '0.5e0'],
    ['CAST(100 AS decimal(38,0))', 'CAST(100 AS decimal(38,20))'],
    ['12', "'12'"],
    ["'a'", "CAST('a' AS varchar)"],
    ["DATE '2026-03-01'", "TIMESTAMP '2026-03-01 00:00:00.000000'"],
    ["TIMESTAMP '2026-03-01 00:00:00.100 UTC'", "TIMESTAMP '2026-03-01 00:00:00.100000 UTC'"],
    ['ARRAY[1, NULL]', 'ARRAY[1e0, NULL]'],
    ['MAP(ARRAY[1, 2], ARRAY[3, NULL])', 'MAP(ARRAY[2.0, 1.0], ARRAY[NULL, 3.0])'],
    ['CAST(ROW(1, 2) AS ROW(a int, b int))', 'CAST(ROW(2, 1, 3) AS ROW(b bigint, a int, c int))'],
    ['NULL', 'CAST(NULL AS array(double))'],
    ['CAST(NULL AS integer)', 'CAST(NULL AS array(integer))'],
  ];
  const different = [
    ['9007199254740993', '9007199254740992e0'],
    ["REAL '0.1'", '0.1e0'],
    ['1.004', '1.00'],
    ['CAST(100 AS decimal(38,0))', 'CAST(10 AS decimal(38,20))'],
    ['12', "'012'"],
    ["TIMESTAMP '2026-03-01 00:00:00.000'", "TIMESTAMP '2026-03-01 00:00:00.000001'"],
    ['CAST(ROW(1, 2) AS ROW(a int, b int))', 'CAST(ROW(1, 2) AS ROW(b int, a int))'],
    ['1', 'ARRAY[1]'],
    ['NULL', '0e0'],
  ];
  const tables = (pairs) =>
    [0, 1].map(
      (side) => `SELECT 1 AS id, ${pairs.map((pair, index) => `${pair[side]} AS c${index}`).join(', ')}`,
    );
  const { columns, samples } = await diff(...tables([...different, ...same]), { key: ['ID'] });
  expect(columns.retyped).toHaveLength(same.length + different.length);
  expect(columns.changed.map(({ name }) => name)).toEqual(different.map((_, index) => `c${index}`));
  expect(samples.changed).toMatchObject([
    { before: { c0: 9007199254740993n, c2: '1.004' }, after: { c2: '1.00' } },
  ]);
  expect(await diff(...tables(same))).toMatchObject({ differs: true, rows: { added: 0, unchanged: 1 } });
});

test('samples are the first by key, and duplicate and NULL keys are named', async () => {
  const table = (rows) => `SELECT * FROM (VALUES ${rows}) AS t (id, v)`;
  const found = await diff(
    table("(10, 'a'), (2, 'a'), (30, 'a'), (NULL, 'a'), (7, 'x'), (7, 'y')"),
    table("(10, 'b'), (2, 'b'), (30, 'b'), (NULL, 'b'), (7, 'x'), (7, 'z'), (7, 'z')"),
    { key: ['id'], samples: 3 },
  );
  expect(found.samples).toEqual({
    changed: [null, 2, 10].map((id) => ({ key: { id }, before: { v: 'a' }, after: { v: 'b' } })),
    added: [{ row: { id: 7, v: 'z' }, times: 2 }],
    removed: [{ row: { id: 7, v: 'y' }, times: 1 }],
    duplicateKeys: [{ key: { id: 7 }, before: 2, after: 3 }],
  });
  expect(found.columns.changed).toEqual([{ name: 'v', rows: 4, share: 0.8 }]);
  expect(await diff('SELECT 1 AS a', 'SELECT 1 AS b')).toMatchObject({
    differs: true,
    columns: { added: [{ name: 'b' }], dropped: [{ name: 'a' }] },
  });
});

test('a sample keeps its values, though many rows with NULLs came before it', async () => {
  const cells = `IF(id <= 2, 'v') AS text, MAP(ARRAY['a'], ARRAY[IF(id <= 2, 1)]) AS map, NULL AS nothing`;
  const table = (filter) => `SELECT id, ${cells} FROM UNNEST(sequence(300, 1, -1)) AS t (id) WHERE ${filter}`;
  const expected = [1n, 2n].map((id) => ({ row: { id, text: 'v', map: { a: 1 }, nothing: null }, times: 1 }));
  for (const key of [['id'], []])
    expect((await diff(table('false'), table('true'), { key, samples: 2 })).samples.added).toEqual(expected);
});

test.runIf(THOROUGH)("tables that do not fit in Trino's memory are compared in slices", async () => {
  const table = (text) =>
    `SELECT orderkey, rpad(comment, 400, 'x') AS long, ${text} AS clerk FROM tpch.tiny.orders`;
  const statements: string[] = [];
  const small = trino.withSession({
    properties: { query_max_memory_per_node: '10MB' },
    onAccepted: async (id) => void statements.push(id),
  });
  const found = await diff(
    table('clerk'),
    table("IF(orderkey <= 7, '', clerk)"),
    { key: ['orderkey'] },
    small,
  );
  expect(found.rows).toMatchObject({ before: 15000, changed: 7, unchanged: 14993 });
  expect(found.samples.changed).toHaveLength(5);
  expect(statements.length).toBeGreaterThan(4);
});

test.runIf(THOROUGH)('a table may have a thousand columns', { timeout: 600_000 }, async () => {
  const table = (last) => {
    const cells = Array.from(
      { length: 999 },
      (_, index) => `${['name', 'nationkey', 'nationkey * 1e0'][index % 3]} AS c${index}`,
    );
    return `SELECT ${cells.join(', ')}, ${last} AS last FROM tpch.tiny.nation`;
  };
  const tables = [table('regionkey'), table('greatest(regionkey, 1)')];
  expect((await diff(...tables, { key: ['c1'] })).columns.changed).toEqual([
    { name: 'last', rows: 5, share: 0.2 },
  ]);
  expect((await diff(...tables)).rows).toMatchObject({ added: 5, removed: 5 });
});

test('an unknown table, schema, catalog or column gets the nearest name', async () => {
  const nation = { catalog: 'tpch', schema: 'tiny', table: 'nation' };
  const fixOf = (after, key) =>
    diffTables(trino, { before: nation, after: { ...nation, ...after } }, { key }).catch(({ fix }) => fix);
  expect(await fixOf({ table: 'nations' })).toContain('Did you mean nation?');
  expect(await fixOf({ catalog: 'tpcj' })).toContain('Did you mean tpch?');
  expect(await fixOf({ schema: 'tinny' })).toContain('Did you mean tiny?');
  expect(await fixOf({}, ['nationky'])).toContain('Did you mean nationkey?');
});
