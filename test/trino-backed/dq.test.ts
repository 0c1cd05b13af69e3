import { expect, test } from 'vitest';
import { loadQualityPacks, runQualityChecks } from '../../src/engine/quality/checks.ts';
import type { QualityResult } from '../../src/engine/quality/result.ts';
import { CONFIG, inlineModels, projectWith, recording } from '../engine/quality/support.ts';
import type { Files } from '../support/project-folder.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const NOW = Date.UTC(2026, 2, 10, 12);
const DAY = 86_400_000;
const LOANS = `SELECT * FROM (VALUES
  (1, 'north', DECIMAL '0.10', 9223372036854775807, TIMESTAMP '2026-03-01 00:00:00', 'ann@example.com'),
  (2, 'north', DECIMAL '0.20', 9223372036854775806, TIMESTAMP '2026-03-09 06:00:00', 'n/a'),
  (2, 'south', NULL, NULL, TIMESTAMP '2026-03-02 00:00:00', 'bob'),
  (2, NULL, DECIMAL '-0.05', NULL, NULL, NULL),
  (3, NULL, NULL, NULL, NULL, NULL)
) AS t (id, town, fee, big, lent_at, email)`;

async function check(files: Files, history: QualityResult[] = []) {
  const project = await projectWith({
    'models/loans.sql': `MODEL (name library.loans);\n${LOANS}`,
    ...files,
  });
  const { trino, statements } = recording(sharedTrino());
  const packs = await loadQualityPacks(project);
  const run = { trino, project, packs, models: project.models, resolve: inlineModels(project), history };
  const results = await runQualityChecks({
    ...run,
    columnsOf: async () => undefined,
    isDue: () => true,
    executionTime: NOW,
  });
  return { results, statements };
}

function pack(rules: string[], head = '') {
  return {
    'dq/loans.yml': `kind: dq\ndepends_on: library.loans\n${head}rules:\n${rules.map((rule) => `  - ${rule}\n`).join('')}`,
  };
}

async function expectVerdicts(
  cases: [rule: string, status: string, value?: string][],
  history: QualityResult[] = [],
) {
  const checked = await check(pack(cases.map(([rule]) => rule)), history);
  expect(checked.results.map(({ status, value }, index) => [cases[index]?.[0], status, value])).toEqual(
    cases.map(([rule, status, value]) => [rule, status, value]),
  );
  return checked;
}

test('metrics are exact, and passing rules share one statement', async () => {
  const { statements } = await expectVerdicts([
    ['row_count = 5', 'pass', '5'],
    ['missing_count(fee) = 2', 'pass', '2'],
    ['missing_percent(fee) = 40%', 'pass', '40'],
    ['missing_count(fee) between 39% and 41%', 'pass', '40'],
    ['missing_count(email) = 3: {missing values: [n/a]}', 'pass', '3'],
    ['invalid_count(fee) = 2: {valid min: 0, valid max: 0.1}', 'pass', '2'],
    ['invalid_count(big) = 1: {valid max: 9223372036854775806}', 'pass', '1'],
    ['invalid_count(lent_at) = 1: {valid min: 2026-03-02}', 'pass', '1'],
    ['invalid_percent(town) = 20: {valid values: [north]}', 'pass', '20'],
    ['invalid_count(id) = 1: {invalid values: [3, 4]}', 'pass', '1'],
    ['invalid_count(fee) = 1: {valid values: [0.10, 0.20, none]}', 'pass', '1'],
    ['invalid_count(email) = 1: {valid format: email, missing values: [n/a]}', 'pass', '1'],
    ["invalid_count(email) = 2: {valid regex: '^[a-z]+$'}", 'pass', '2'],
    ['invalid_count(email) = 1: {valid length: 3}', 'pass', '1'],
    ['duplicate_count(id) = 1', 'pass', '1'],
    ['duplicate_count(town) = 1', 'pass', '1'],
    ['duplicate_count(id, town) = 0', 'pass', '0'],
    ['duplicate_percent(id) = 20', 'pass', '20'],
    ['sum(fee) = 0.25', 'pass', '0.25'],
    ['sum(big) = 18446744073709551613', 'pass', '18446744073709551613'],
    ['max(big) > 9223372036854775806', 'pass', '9223372036854775807'],
    ['min(fee) not between 0 and 1', 'pass', '-0.05'],
    ['avg(fee) > 0.083', 'pass', '0.083333333'],
    ['stddev(id) = 0: {filter: id = 2}', 'pass', '0'],
    ['count(fee) != 5', 'pass', '3'],
    ['distinct_count(id) = 3', 'pass', '3'],
    ['percentile(id, 95) = 3', 'pass', '3'],
    ['percentile(id, 0.8) = 2', 'pass', '2'],
    ['freshness(lent_at) < 1d7h', 'pass', '108000'],
    [
      `row_count = 1: {filter: "lent_at >= CAST('\${execution_dt}' AS DATE) - INTERVAL '7 days'"}`,
      'pass',
      '1',
    ],
  ]);
  expect(statements).toHaveLength(1);
});

test('failures, warnings and broken rules are told apart', async () => {
  const groups = 'query: "SELECT town, count(*) AS n FROM library.loans GROUP BY 1", fields: [town]';
  const towns = 'query: "SELECT town FROM library.loans WHERE town IS NOT NULL"';
  const { results } = await expectVerdicts([
    [
      'failed rows: {fail query: "SELECT id FROM library.loans WHERE id = 2;", samples limit: 2}',
      'fail',
      '3',
    ],
    ['missing_count(fee) = 0: {name: has_fee, dimension: completeness}', 'fail', '2'],
    ['row_count > 5: {severity: warning}', 'warn', '5'],
    ['row_count > 5: {warn_only: true}', 'warn', '5'],
    ['row_count: {warn: when < 10, fail: when < 5}', 'warn', '5'],
    ['row_count: {warn: when < 10, fail: when <= 5}', 'fail', '5'],
    ['freshness(lent_at) < 1d', 'fail', '108000'],
    ['failed rows: {fail condition: fee < 0}', 'fail', '1'],
    ['failed rows: {fail query: SELECT * FROM library.loans WHERE fee < 0, filter: id = 1}', 'pass', '0'],
    ['avg(fee) >= 0: {filter: id = 3}', 'fail'],
    ['max(nope) > 0', 'fail'],
    ['max(nope) > 0: {severity: warning}', 'fail'],
    [`group by: {${groups}, checks: [n > 1]}`, 'fail', '1'],
    [`group evolution: {${towns}, fail: {when required group missing: [east]}}`, 'fail', '["north","south"]'],
    [`group evolution: {${towns}, warn: {when forbidden group present: [s%]}}`, 'warn', '["north","south"]'],
  ]);
  expect(results[0]?.sample).toEqual({ columns: ['id'], rows: [['2'], ['2']] });
  expect(results[1]).toMatchObject({
    name: 'has_fee',
    dimension: 'completeness',
    blocking: false,
    place: { line: 5 },
  });
  expect(results[10]?.message).toMatch(/could not run: Column 'nope'/);
  expect(results[12]?.sample?.rows).toEqual([['south', '1']]);
});

test('rules about change compare with stored results', async () => {
  const past = (name: string, values: string[]) =>
    values.map((value, index): QualityResult => {
      const checkedAt = NOW - (values.length - index) * DAY;
      return {
        kind: 'dq',
        model: 'lakehouse.library.loans',
        name,
        status: 'pass',
        blocking: false,
        message: '',
        value,
        checkedAt,
      };
    });
  const history = [
    ...['a', 'b', 'c', 'd', 'e', 'f'].flatMap((name) => past(name, ['5', '1', '1', '1', '1', '4', '10'])),
    ...past('usual', ['5', '6', '4', '5', '6', '4', '5']),
    ...past('drop', ['100', '101', '99', '100', '102', '98', '100']),
    ...past('zero', ['0']),
    ...past('towns', ['["north"]']),
  ];
  const { results } = await expectVerdicts(
    [
      ['change for row_count >= -50%: {name: a}', 'pass', '5'],
      ['change for row_count > -50%: {name: b}', 'fail', '5'],
      ['change for row_count = -5: {name: c}', 'pass', '5'],
      ['change avg last 2 for row_count = -2: {name: d}', 'pass', '5'],
      ['change same day last week for row_count = 0: {name: e}', 'pass', '5'],
      ['change avg last 8 for row_count = 0: {name: f}', 'skip', '5'],
      ['change for row_count < 1000%: {name: zero}', 'fail', '5'],
      ['change for row_count = 0: {name: first}', 'skip', '5'],
      ['anomaly detection for row_count: {name: usual}', 'pass', '5'],
      ['anomaly score for count(id) < default: {name: drop}', 'fail', '5'],
      ['anomaly detection for missing_percent(fee)', 'skip', '40'],
      [
        'group evolution: {name: towns, query: "SELECT min(town) FROM library.loans GROUP BY id HAVING id < 3", fail: {when groups change: any}}',
        'pass',
        '["north"]',
      ],
    ],
    history,
  );
  expect(results[1]?.message).toBe(
    'row_count is 5, a change of -50% from the previous run (expected > -50%)',
  );
});

test('the older format, filters, profiles, standalone and external audits', async () => {
  const { results } = await check({
    'models/loans.sql': `MODEL (name library.loans, profiles (fee, twon));\n${LOANS}`,
    ...pack(['row_count = 1: {filter: "town = \'north\'"}'], 'filter: id = 2\nprofiles: [town]\n'),
    'checks/old.yml':
      'checks:\n  library.loans:\n    filter: id = 1\n    validity:\n      - row_count = 1: {name: old, attributes: {owner: me}}\n',
    'audits/alone.sql': 'AUDIT (name alone, standalone true); SELECT id FROM library.loans WHERE id = 3',
    'external_models.yaml':
      '- name: tpch.tiny.region\n  columns: {regionkey: bigint}\n  audits: [{name: number_of_rows, threshold: 5}, {name: not_constant, column: "1", blocking: false}]\n',
  });
  expect(results.map(({ kind, name, status, dimension }) => [kind, name, status, dimension])).toEqual([
    ['dq', 'row_count = 1', 'pass', undefined],
    ['dq', 'old', 'pass', 'validity'],
    ['profile', 'fee', 'pass', undefined],
    ['profile', 'twon', 'fail', undefined],
    ['profile', 'town', 'pass', undefined],
    ['audit', 'number_of_rows', 'fail', undefined],
    ['audit', 'not_constant(1)', 'warn', undefined],
    ['audit', 'alone', 'warn', undefined],
  ]);
  expect(results[2]?.statistics).toMatchObject({
    rows: '5',
    nulls: '2',
    distinct: '3',
    min: '-0.05',
    sum: '0.25',
    histogram: '1 0 0 0 0 0 1 0 0 1',
  });
  expect(results[4]?.statistics).toMatchObject({
    duplicates: '1',
    max_length: '5',
    frequent: 'north (2), south (1)',
  });
});

test('a variable from the environment reaches no result', async () => {
  const { results } = await check({
    'config.yaml': `${CONFIG}variables:\n  salt: "{{ env_var('LDK_TEST_SALT') }}"\n`,
    '.env': 'LDK_TEST_SALT=pepper-and-salt\n',
    ...pack([
      'failed rows: {fail query: SELECT @salt AS salt}',
      'row_count > 0: {filter: CAST(@salt AS integer) = id}',
    ]),
  });
  expect(results).toMatchObject([
    { sample: { rows: [['${LDK_TEST_SALT}']] } },
    { message: expect.stringContaining("Cannot cast '${LDK_TEST_SALT}'") },
  ]);
});
