import { expect, test } from 'vitest';
import { fraction } from '../../../src/core/fraction.ts';
import { tableKey } from '../../../src/core/sql/names.ts';
import { currentQuality, releaseOf } from '../../../src/engine/current-quality.ts';
import { loadQualityPacks } from '../../../src/engine/quality/checks.ts';
import { fileChecks, modelChecks } from '../../../src/engine/quality/declared.ts';
import { readBaseline } from '../../../src/engine/quality/dq/change.ts';
import { dataVersions } from '../../../src/engine/table-versions.ts';
import { loadProject } from '../../../src/project/project.ts';
import { earlierRuns } from '../../../src/workflows/audit/audit-published.ts';
import { findWork } from '../../../src/workflows/audit/quality-steps.ts';
import { appliedFacts } from '../../serve/overview/applied-project.ts';
import { CONFIG, projectWith } from './support.ts';

const HOUR = 3_600_000;
const NOW = Date.UTC(2026, 2, 10, 12);

const FILES = {
  'config.yaml': `${CONFIG}variables: {cap: 5, key: "{{ env_var('LDK_T_KEY') }}"}`,
  '.env': 'LDK_T_KEY=first-secret',
  'models/m.sql':
    'MODEL (name s.m, audits (accepted_range(column := id, max_v := @cap), own(n := 2))); SELECT 1 AS id',
  'audits/a.sql': `AUDIT (name own); SELECT * FROM @this_model WHERE id = @n;
    AUDIT (name alone, standalone true); SELECT * FROM s.m WHERE id = 3`,
  'dq/m.yml': `depends_on: s.m
filter: id > 0
rules:
  - row_count > 0: {name: rows, filter: id < @cap}
  - invalid_count(id) = 0: {name: valid, valid values: [1.10, x]}
  - change for row_count < 7: {name: change}
  - failed rows: {name: failed, fail query: SELECT @key}`,
};

async function checksOf(files) {
  const project = await projectWith(files);
  return [
    ...modelChecks(project.models[0], { config: project.config, environment: 'prod' }),
    ...fileChecks(
      { project, packs: await loadQualityPacks(project) },
      { config: project.config, environment: 'prod' },
    ),
  ];
}

test.each([
  ['dq/m.yml', '> 0: {name: rows', '> 1: {name: rows', ['rows']],
  ['dq/m.yml', 'name: rows,', 'name: rows, severity: warning,', ['rows']],
  ['dq/m.yml', '1.10', '1.1', ['valid']],
  ['dq/m.yml', 'id > 0', 'id > 1', ['rows', 'valid', 'change', 'failed']],
  ['dq/m.yml', 'rules:', '# A comment moves every line.\nrules:', []],
  ['config.yaml', 'cap: 5', 'cap: 6', ['accepted_range(id)', 'rows']],
  ['.env', 'first', 'second', ['failed']],
  ['models/m.sql', 'n := 2', 'n := 3', ['own']],
  ['models/m.sql', 'SELECT 1', '\nSELECT 2', []],
  ['audits/a.sql', 'id = @n', 'id > @n', ['own']],
  ['audits/a.sql', 'id = 3', 'id = 4', ['alone']],
])('in %s, %j to %j makes new versions of %j', async (file, from, to, names) => {
  const before = await checksOf(FILES);
  const after = await checksOf({ ...FILES, [file]: FILES[file].replace(from, to) });
  expect(after.filter(({ rule }, index) => rule !== before[index].rule).map(({ name }) => name)).toEqual(
    names,
  );
});

/** The applied project with these files, and a way to give every check that is due a pass. */
async function applied(written) {
  const { facts: base, project: folder, key } = await appliedFacts();
  folder.write(written);
  const project = await loadProject(folder.root);
  const facts = { ...base, history: [], files: { project, packs: await loadQualityPacks(project) } };
  const due = (more = {}) => findWork(facts, { environment: 'prod', executionTime: NOW, ...more }).due;
  const dataOf = (check) => dataVersions(facts.state, releaseOf(facts))(check);
  const pass = (check, more = {}) => {
    const { kind, model, name, rule, reads, series } = check;
    const basis = { environment: 'prod', rule, reads, series, data: dataOf(check) };
    facts.history.push({ kind, model, name, status: 'pass', checkedAt: NOW, basis, ...more });
  };
  const tableOf = (name) => tableKey(releaseOf(facts)[key(name)].table);
  const change = (name, more) =>
    facts.state.tables.set(tableOf(name), { ...facts.state.tables.get(tableOf(name)), ...more });
  change('shown', { type: 'view' });
  return { facts, due, pass, dataOf, tableOf, change };
}

const pack = (table, rule) => `depends_on: ${table}\nrules: [${JSON.stringify(rule)}]\n`;
const counted = (table) => pack(table, { 'row_count > 0': { name: table } });

test.each([
  ['a load', ({ change }) => change('total', { loads: 9 }), ['s.total', 's.shown', 'reader']],
  ['a new table of the same name', ({ change }) => change('apart', { writtenAt: 1 }), ['s.apart', 'reader']],
  ['a load from the source', ({ change }) => change('daily', { loads: 9 }), ['shop.raw.orders']],
  [
    'a commit in doubt',
    ({ facts, tableOf }) => facts.state.intents.set(tableOf('apart'), {}),
    ['s.apart', 'reader'],
  ],
])('%s outdates the results that read those rows, and no other', async (_, act, names) => {
  const reader = pack('s.apart', {
    'failed rows': { name: 'reader', 'fail query': 'SELECT * FROM s.total' },
  });
  const packs = [...['s.total', 's.shown', 's.apart', 'shop.raw.orders'].map(counted), reader];
  const project = await applied({ 'dq/all.yml': packs.join('---\n') });
  for (const check of project.due()) project.pass(check);
  expect(project.due()).toEqual([]);
  act(project);
  expect(project.due().map(({ name }) => name)).toEqual(names);
  expect(currentQuality(project.facts).notRun.map(({ name }) => name)).toEqual(names);
});

test('a change rule compares with one value of each earlier load, and with the results of 0.1.0', async () => {
  const { facts, due, pass, dataOf, change } = await applied({
    'dq/t.yml': pack('s.total', 'change for row_count = 0'),
  });
  const [check] = due();
  const past = (of = check) => earlierRuns(of, dataOf(check), facts).map(({ value }) => value);
  pass(check, { value: 'old', basis: undefined });
  expect(due()).toHaveLength(1);
  expect(past()).toEqual([]);
  change('total', { writtenAt: 1 });
  pass(check, { value: 'first' });
  pass(check, { value: 'first again' });
  expect(past()).toEqual(['old']);
  change('total', { loads: 9 });
  expect(past()).toEqual(['old', 'first again']);
  expect(past({ ...check, series: 'another measurement' })).toEqual([]);
});

test('hourly runs reach the same day last week', () => {
  const baseline = readBaseline('same day last week');
  let past = [];
  for (let hour = 200; hour > 0; hour -= 1) {
    const [checkedAt, value] = [NOW - hour * HOUR, String(hour)];
    past = [...past, { checkedAt, value, ...baseline.keep(past, checkedAt, value) }].slice(-60);
  }
  expect(baseline.of(past, NOW)).toEqual(fraction(7n * 24n - 11n));
});

test('a standalone audit with a schedule runs once for each tick, and in a plan that outdates it', async () => {
  const schedules = {
    hourly: "cron '@hourly'",
    daily: "cron '@daily'",
    first: "cron '@daily'",
    ended: "end '2026-03-09'",
    later: "start '2026-03-11'",
  };
  const audits = Object.entries(schedules).map(
    ([name, schedule]) => `AUDIT (name ${name}, standalone true, ${schedule}); SELECT * FROM s.total;`,
  );
  const { due, pass, change } = await applied({ 'audits/a.sql': audits.join('\n') });
  const names = (more) => due(more).map(({ name }) => name);
  for (const check of due().slice(0, 2)) pass(check, { checkedAt: NOW - 6 * HOUR });
  expect(names()).toEqual(['hourly', 'first']);
  change('total', { loads: 9 });
  expect(names({ waitsForTick: true })).toEqual(['hourly', 'first']);
  expect(names()).toEqual(['hourly', 'daily', 'first']);
});

test.each([
  ['', 'freshness(ts) < 1d', true],
  ['', 'row_count > 0: {filter: ts < @execution_dt}', true],
  ['filter: ts < @execution_dt', 'row_count > 0', true],
  ['', `failed rows: {fail condition: "ts > \${execution_dt}"}`, true],
  ['', 'failed rows: {fail query: SELECT * FROM @this_model WHERE ts > @execution_dt}', true],
  ['', 'max(ts - @execution_dt) < 3', true],
  ['', 'failed rows: {fail query: SELECT * FROM @this_model}', false],
  ['', 'row_count > 0: {filter: id < @cap}', false],
])('with %j, the rule %s follows the clock: %s', async (filter, rule, follows) => {
  const checks = await checksOf({ ...FILES, 'dq/m.yml': `depends_on: s.m\n${filter}\nrules:\n  - ${rule}` });
  const { sqlAt } = checks.find(({ kind }) => kind === 'dq');
  expect(sqlAt(NOW) !== sqlAt(NOW + HOUR)).toBe(follows);
});

test('an audit that is sent in parts keeps the digest that its stored results have', async () => {
  const columns = Array.from({ length: 150 }, (_, index) => `c${index}`);
  const [{ rule }] = await checksOf({
    'models/m.sql': `MODEL (name s.m, audits (not_null(columns := (${columns})))); SELECT * FROM raw.wide`,
  });
  expect(rule).toBe('d0a792898970688183ea5fefbd5990d5');
});
