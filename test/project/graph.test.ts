import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { downstreamOf, inDependencyOrder, sortModels, upstreamOf } from '../../src/project/models/graph.ts';
import { findModel, selectModels } from '../../src/project/models/select.ts';
import { folderWith, refusal } from './folder.ts';

function model(key, reads = [], tags = []) {
  const [catalog, schema, table] = key.split('.');
  return { key, name: { catalog, schema, table }, reads, tags, place: { file: `${table}.sql` } };
}

describe('the graph', () => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7)), { maxLength: 14 });
  const toModels = (pairs) =>
    Array.from({ length: 8 }, (_, n) =>
      model(
        `c.s.m${n}`,
        pairs.filter(([from, to]) => from === n && to !== n).map(([, to]) => `c.s.m${to}`),
      ),
    );

  test('has parents first, or reports a loop exactly when a model feeds itself', () => {
    fc.assert(
      fc.property(edges.map(toModels), (models) => {
        const { ordered, cycles } = sortModels(models);
        const keys = ordered.map(({ key }) => key);
        expect(keys.toSorted()).toEqual(models.map(({ key }) => key));
        expect(sortModels(models.toReversed()).ordered).toEqual(ordered);
        expect(cycles.length > 0).toBe(keys.some((key) => upstreamOf(models, [key]).has(key)));
        expect(cycles.length === 0).toBe(
          ordered.every(({ reads }, at) => reads.every((key) => keys.indexOf(key) < at)),
        );
        expect(downstreamOf(models, ['c.s.m0']).has('c.s.m1')).toBe(
          upstreamOf(models, ['c.s.m1']).has('c.s.m0'),
        );
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  test('names the whole of a loop, and nothing else', async () => {
    const models = [
      model('c.s.a', ['c.s.b']),
      model('c.s.b', ['c.s.c']),
      model('c.s.c', ['c.s.d']),
      model('c.s.d', ['c.s.b']),
    ];
    expect(await refusal(() => inDependencyOrder(models))).toMatch(
      /^b.sql .*loop: c.s.b -> c.s.c -> c.s.d -> c.s.b\./,
    );
  });

  test('may be deeper than the call stack', () => {
    const chain = Array.from({ length: 20_000 }, (_, n) => model(`c.s.m${n}`, [`c.s.m${n + 1}`]));
    expect(inDependencyOrder(chain)[0].key).toBe('c.s.m19999');
  });
});

describe('selectors', () => {
  const models = [
    model('lake.raw.orders', ['crm.app.sales']),
    model('lake.shop.orders', ['lake.raw.orders'], ['Daily']),
    model('lake.shop.totals', ['lake.shop.orders'], ['daily', 'finance']),
    model('other.shop.misc'),
  ];

  test.each([
    [['SHOP.Orders'], 'shop.orders'],
    [['"lake"."raw"."orders"', 'totals'], 'raw.orders shop.totals'],
    [['shop.*'], 'shop.orders shop.totals'],
    [['*.shop.*s*'], 'shop.orders shop.totals other.shop.misc'],
    [['+shop.orders'], 'raw.orders shop.orders'],
    [['shop.orders+'], 'shop.orders shop.totals'],
    [['crm.app.sales+'], 'raw.orders shop.orders shop.totals'],
    [['tag:daily & ^tag:fin*'], 'shop.orders'],
    [['resource_type:model & totals'], 'shop.totals'],
    [['misc | tag:daily & totals'], 'shop.totals other.shop.misc'],
    [['+(misc | shop.orders) & ^raw.*'], 'shop.orders other.shop.misc'],
  ])('%j picks %s', (selectors, expected) => {
    expect([...selectModels(models, selectors, { catalog: 'lake' })].join(' ').replaceAll('lake.', '')).toBe(
      expected,
    );
  });

  test.each([
    ['shop.total', /no model shop.total. Did you mean shop.totals/],
    ['tag:weekly', /picks no model/],
    ['(totals', /lacks a \)/],
    ['totals &', /lacks a name/],
    ['totals misc', /unexpected misc/],
    ['('.repeat(5000), /more than 1000 parts/],
    ['git:', /lacks a branch/],
    ['resource_type:audit', /picks no model/],
  ])('refuses %#', async (selector, expected) => {
    expect(await refusal(() => selectModels(models, [selector], { catalog: 'lake' }))).toMatch(expected);
  });

  test('git: picks what has changed since a branch was left, in a project below the root of its repository', async () => {
    const names = ['same', 'committed', 'édited', 'untracked', 'theirs'];
    const top = folderWith(Object.fromEntries(names.map((name) => [`app/${name}.sql`, ''])));
    const root = join(top, 'app');
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd: root });
    const edit = (name) => writeFileSync(join(root, `${name}.sql`), name);
    git('init', '-q', '-b', 'Main', top);
    git('add', '.', ':!untracked.sql');
    git('commit', '-qm', 'start');
    git('branch', 'work');
    edit('theirs');
    git('commit', '-qam', 'theirs');
    git('checkout', '-q', 'work');
    edit('committed');
    git('commit', '-qam', 'ours');
    edit('édited');
    const all = names.map((name) => model(`c.s.${name}`, name === 'same' ? ['c.s.committed'] : []));
    const pick = (selector) => [...selectModels(all, [selector], { root, catalog: 'c' })];

    expect(pick('git:Main')).toEqual(['c.s.committed', 'c.s.édited', 'c.s.untracked']);
    expect(pick('git:"HEAD^"+ & ^git:HEAD')).toEqual(['c.s.same', 'c.s.committed']);
    for (const ref of ['nowhere', '--stat'])
      expect(await refusal(() => pick(`git:${ref}`))).toContain(`what has changed since ${ref}`);
  });

  test('a bare name that two models share is not guessed', async () => {
    expect(await refusal(() => findModel(models, 'orders', 'lake'))).toMatch(
      /lake.raw.orders, lake.shop.orders/,
    );
  });
});
