import { expect, test } from 'vitest';
import { tokensOf } from '../../src/core/sql/lexer.ts';
import { conditionsOf } from '../../src/core/sql/lineage/conditions.ts';
import { queryOf } from '../../src/core/sql/select-scope.ts';
import { planMasks } from '../../src/workflows/pull/masks.ts';
import { findSource } from '../../src/workflows/pull/names.ts';
import { readFilters, sourceQuery } from '../../src/workflows/pull/source-query.ts';
import { pullWarnings } from '../../src/workflows/pull/warnings.ts';
import { scratchProject } from '../support/scratch-project.ts';

const COLUMNS = [
  { name: 'id', type: 'bigint' },
  { name: 'ref', type: 'varchar' },
  { name: 'flag', type: 'boolean' },
  { name: 'fine', type: 'timestamp(9)' },
];
const sources = ['a', 'b', 'c'].map((table) => {
  const name = { catalog: 'k', schema: 's', table };
  return { key: `k.s.${table}`, name, remoteName: name };
});
const columns = new Map(sources.map(({ key }) => [key, COLUMNS]));

function plan(
  { hash = [], blank = [] },
  query = 'SELECT 1 FROM a JOIN b ON b.id = a.id JOIN c ON CAST(c.ref AS bigint) = b.id',
) {
  const { joins } = conditionsOf([['m', queryOf(tokensOf(query))]], {
    catalog: 'k',
    schema: 's',
    columnsOf: () => COLUMNS,
  });
  return { joins, masks: planMasks({ hash, blank, salt: 'x' }, columns, joins) };
}

test('a hash spreads along the joins, and a bare column means that of every table', () => {
  const { masks } = plan({ hash: ['S.a.ID'], blank: ['flag'] });
  expect([...masks.keys()]).toEqual([
    'k.s.a.id',
    'k.s.b.id',
    'k.s.c.ref',
    'k.s.a.flag',
    'k.s.b.flag',
    'k.s.c.flag',
  ]);
});

test.each([
  ["'C' || CAST(a.id AS varchar) = b.ref", 1],
  ['CAST(a.id AS varchar(9)) = lower(trim(b.ref))', 0],
  ['abs(a.id) = abs(b.id)', 0],
])('hashing the join on %s gives %i warnings', (condition, expected) => {
  const project = { root: scratchProject().root, externalModels: [] };
  const planned = plan({ hash: ['a.id'] }, `SELECT 1 FROM a JOIN b ON ${condition}`);
  expect(
    pullWarnings(
      { local: project, remote: project },
      { ...planned, pulled: sources, columns, unresolved: [] },
    ),
  ).toHaveLength(expected);
});

test.each([
  [() => plan({ blank: ['c.ref'] }), 'so it cannot be blank'],
  [() => plan({ hash: ['flag'] }), 'which ldk cannot hash'],
  [() => plan({ blank: ['d.id'] }), 'No source has a column d.id'],
  [() => findSource('d', sources), "not one of the project's source tables"],
  [() => findSource('a', [{ key: 'k.s.a' }, { key: 'k.t.a' }]), 'could be k.s.a or k.t.a'],
  [() => readFilters(['id = 1'], sources, sources), 'does not say which table'],
  [() => readFilters(['b: id = 1'], sources.slice(0, 1), sources), 'which is not pulled'],
  [() => readFilters(['a: true) OR (true'], sources, sources), 'closes nothing'],
  [() => readFilters(['a: true; DROP TABLE a'], sources, sources), 'not one SQL condition'],
  [
    () => readFilters(["a: id IN (SELECT 1 FROM TABLE(k.system.query('x')))"], sources, sources),
    'which may write',
  ],
  [() => sourceQuery(sources[0], COLUMNS, new Map(), []), 'k.s.a.fine has the type timestamp(9)'],
])('mistake %#', (act, message) => {
  expect(act).toThrow(message);
});
