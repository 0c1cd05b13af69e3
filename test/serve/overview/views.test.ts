import { spawnSync } from 'node:child_process';
import { hostname } from 'node:os';
import { expect, test } from 'vitest';
import { silentProgress } from '../../../src/core/progress.ts';
import { releaseOf } from '../../../src/engine/current-quality.ts';
import { loadCheckedProject } from '../../../src/engine/prepare/checked-project.ts';
import { fileChecks } from '../../../src/engine/quality/declared.ts';
import { dataVersions } from '../../../src/engine/table-versions.ts';
import { loadProject } from '../../../src/project/project.ts';
import { followFacts } from '../../../src/serve/follow-facts.ts';
import { aboutOf } from '../../../src/serve/overview/about.ts';
import { activityOf } from '../../../src/serve/overview/activity.ts';
import { graphOf } from '../../../src/serve/overview/lineage.ts';
import { modelDetail } from '../../../src/serve/overview/model-detail.ts';
import { qualityOf } from '../../../src/serve/overview/quality.ts';
import { runningCommand } from '../../../src/serve/overview/read-facts.ts';
import { march } from '../../engine/simulation.ts';
import { model } from '../../support/models.ts';
import { appliedFacts } from './applied-project.ts';

const states = (facts) => Object.fromEntries(graphOf(facts).map(({ table, state }) => [table, state]));
const result = (model, name, status, kind = 'dq') => ({
  kind,
  model,
  name,
  status,
  message: '',
  checkedAt: 0,
});

test('a model is failed before it is warned of, and warned of before it is due', async () => {
  const { facts, key, record } = await appliedFacts();
  const calm = { orders: 'source', daily: 'current', total: 'current', shown: 'current', apart: 'current' };
  expect(states(facts)).toEqual(calm);
  const later = { ...facts, now: march(7, 6) };
  expect(states(later)).toEqual({ ...calm, daily: 'due' });
  const warned = {
    ...later,
    results: [result(key('daily'), 'r', 'warn'), result('shop.raw.orders', 'r', 'fail')],
  };
  expect(states(warned)).toEqual({ ...calm, daily: 'warning', orders: 'warning' });
  record('run', 'failed', { daily: 'failed' });
  expect(modelDetail(warned, 'daily')).toMatchObject({
    state: 'failed',
    reasons: [
      'Its last run failed: Division by zero',
      '1 check found a problem: r.',
      'It is due. `ldk run` loads it.',
    ],
  });
  expect(aboutOf(warned)).toMatchObject({
    models: 4,
    states: { failed: 1, warning: 1, due: 0, current: 3, source: 0 },
    lastCommand: { command: 'run', outcome: 'failed', durationMs: 500 },
  });
});

test('a failed run stands until the model loads, and a failed plan until any command succeeds', async () => {
  const { facts, record } = await appliedFacts();
  record('run', 'failed', { daily: 'failed' });
  record('plan', 'failed', { apart: 'failed' });
  record('run', 'success', { daily: 'success' }, { environment: 'dev' });
  record('run', 'interrupted', { daily: 'interrupted' });
  expect(states(facts)).toMatchObject({ daily: 'failed', apart: 'failed' });
  record('run', 'success', { total: 'success' });
  expect(states(facts)).toMatchObject({ daily: 'failed', apart: 'current' });
  // What a failed plan built was never published.
  record('plan', 'failed', { daily: 'success' });
  expect(states(facts).daily).toBe('failed');
  record('run', 'success', { daily: 'success' });
  expect(states(facts).daily).toBe('current');
});

test("a model's detail has its SQL, its neighbours, and what is loaded and due", async () => {
  const { facts, key, record } = await appliedFacts();
  record('plan', 'success', { daily: 'success', total: 'success' });
  record('run', 'success', { total: 'success' });
  const day = (number) => new Date(march(number)).toISOString();
  expect(modelDetail({ ...facts, now: march(7, 6) }, 's.daily')).toMatchObject({
    description: 'By day.',
    sql: 'SELECT day, amount FROM shop.raw.orders',
    reads: ['shop.raw.orders'],
    readers: [key('total')],
    loaded: [{ start: day(1), end: day(5) }],
    due: [{ start: day(5), end: day(7) }],
    nextDue: day(8),
    runs: [{ commandId: 1, command: 'plan', outcome: 'success' }],
  });
  expect(modelDetail(facts, 'shop.raw.orders')).toMatchObject({ kind: 'SOURCE', readers: [key('daily')] });
  expect(graphOf(facts, key('total')).map(({ table }) => table)).toEqual([
    'orders',
    'daily',
    'total',
    'shown',
  ]);
  expect(() => modelDetail(facts, 's.dailly')).toThrow(/dailly/);
  expect(() => modelDetail({ ...facts, environment: 'dev' }, 's.daily')).toThrow(/No plan/);
  expect(aboutOf({ ...facts, environment: 'dev' })).toMatchObject({ plannedAt: undefined, models: 0 });
});

test('a command with no end is running only while it is the newest, recent, and its process lives', async () => {
  const { facts, record } = await appliedFacts();
  const outcomes = (now = facts.now) =>
    activityOf({ ...facts, running: runningCommand(facts.state, now) }).map(({ outcome }) => outcome);
  record('run', undefined);
  expect(outcomes()).toEqual(['running']);
  expect(outcomes(march(6))).toEqual(['interrupted']);
  record('run', undefined, {}, { process: { host: hostname(), pid: spawnSync('true').pid } });
  expect(outcomes()).toEqual(['interrupted', 'interrupted']);
});

test('quality shows what holds for each check that still exists, worst first', async () => {
  const { facts, project, key } = await appliedFacts();
  const total = key('total');
  const pack = (rules) => ({
    'dq/total.yaml': `kind: dq\ndepends_on: s.total\nprofiles: [amount]\nrules: [${rules}]\n`,
  });
  const kept = (least) => `row_count > ${least}: {name: kept}`;
  project.write(pack(`${kept(0)}, row_count < 9: {name: removed}`));
  const checks = fileChecks(await loadCheckedProject(project.root, silentProgress, {}), facts);
  const history = [
    result(total, 'kept', 'fail'),
    result(total, 'removed', 'fail'),
    result(total, 'amount', 'pass', 'profile'),
    result(total, 'kept', 'warn'),
  ].map((each) => {
    const check = checks.find(({ name }) => name === each.name);
    const data = dataVersions(facts.state, releaseOf(facts))(check);
    return { ...each, basis: { environment: 'prod', rule: check.rule, reads: [], data } };
  });
  const store = { read: async () => ({ ...facts.state }), qualityHistory: async () => history };
  const follow = followFacts({ ...facts, state: async () => facts.state, withStore: (work) => work(store) });
  const read = async () => qualityOf(await follow());
  project.write(pack(kept(0)));
  expect(await read()).toMatchObject({
    counts: { fail: 0, warn: 1, pass: 0 },
    checks: [{ name: 'kept', checkedAt: '1970-01-01T00:00:00.000Z' }, { name: 'amount' }],
  });
  expect(JSON.stringify(await read())).not.toContain('basis');
  project.write(pack(kept(1)));
  expect((await read()).counts).toEqual({ fail: 0, warn: 0, skip: 1, pass: 0 });
  project.write({ 'models/half.sql': 'MODEL (' });
  expect((await read()).checks.map(({ name }) => name)).toEqual(['removed', 'kept']);
});

test('a new model that failed is in the graph, with the new models that it reads, while its file is there', async () => {
  const { facts: applied, project, key, record } = await appliedFacts();
  project.write({
    'models/base.sql': model('s.base', 'kind FULL', 'SELECT amount FROM s.daily'),
    'models/fresh.sql': model('s.fresh', 'kind FULL', 'SELECT nope FROM s.base'),
    'models/other.sql': model('s.other', 'kind FULL', 'SELECT 1 AS one'),
  });
  const facts = { ...applied, files: await loadProject(project.root) };
  const calm = states(applied);
  expect(states(facts)).toEqual(calm);
  const failIn = (file) =>
    record(
      'plan',
      'failed',
      {},
      { end: { outcome: 'failed', error: { message: 'No nope', place: { file } } } },
    );
  failIn('models/fresh.sql');
  record('run', 'success', { daily: 'success' });
  expect(states(facts)).toEqual({ ...calm, base: 'due', fresh: 'failed' });
  expect(modelDetail(facts, 'fresh')).toMatchObject({
    reads: [key('base')],
    sql: 'SELECT nope FROM s.base',
    reasons: ['Its last plan failed: No nope', expect.stringContaining('It is new')],
  });
  expect(states(applied)).toEqual(calm);
  record('plan', 'failed', { fresh: 'success', other: 'failed' });
  failIn('models/apart.sql');
  expect(states(facts)).toEqual({ ...calm, other: 'failed', apart: 'failed' });
});
