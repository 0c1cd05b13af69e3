import { describe, expect, test } from 'vitest';
import { checkAuditUses } from '../../../src/engine/quality/audits.ts';
import { loadQualityPacks } from '../../../src/engine/quality/checks.ts';
import { modelChecks } from '../../../src/engine/quality/declared.ts';
import { planRule } from '../../../src/engine/quality/dq/run-rules.ts';
import { loadUnitTests } from '../../../src/engine/quality/unit-tests.ts';
import { projectWith } from './support.ts';

const MODEL = { 'models/m.sql': 'MODEL (name s.m); SELECT 1 AS id' };

function fault(words: string, file: string, line: number) {
  return { name: 'UserError', message: expect.stringContaining(words), place: { file, line } };
}

test.each([
  ['not_nul(columns := id)', 'no audit named not_nul'],
  ['not_null(column := id)', 'has no argument column'],
  ['not_null', 'needs the argument columns'],
  ['accepted_values(column := id, is_in := ())', 'empty list'],
  ['not_constant(column := (id, id))', 'takes one column'],
  ['accepted_range(column := id)', 'can never fail'],
  ['accepted_range(column := id, min_v := 1, inclusive := maybe)', 'has maybe for inclusive'],
])('refuses the audit %s without Trino', async (audit, words) => {
  const loading = projectWith({ 'models/m.sql': `MODEL (name s.m,\naudits (${audit})); SELECT 1 AS id` });
  await expect(loading.then(checkAuditUses)).rejects.toMatchObject(fault(words, 'models/m.sql', 2));
});

test.each([
  [
    'shows no value from the environment',
    's3cret-value',
    '(id, id || @salt)',
    "'a' AS id",
    ['unique_values(id)', "unique_values((id || '${LDK_T_SALT}'))"],
  ],
  [
    'keeps a plain column, whatever the environment holds',
    'europe',
    '(europe_id)',
    '@salt AS europe_id',
    ['unique_values(europe_id)'],
  ],
])('the name of an audit %s', async (_, value, columns, selected, names) => {
  const project = await projectWith({
    'config.yaml': `variables: { salt: "{{ env_var('LDK_T_SALT') }}" }`,
    '.env': `LDK_T_SALT=${value}`,
    'models/m.sql': `MODEL (name s.m, audits (unique_values(columns := ${columns}))); SELECT ${selected}`,
  });
  const checks = modelChecks(project.models[0], { config: project.config, environment: 'prod' });
  expect(checks.map(({ name }) => name)).toEqual(names);
});

describe('dq files', () => {
  const load = async (files: Record<string, string>) =>
    loadQualityPacks(await projectWith({ ...MODEL, ...files }));

  /** The first rule's aggregate. */
  async function firstPlan(project) {
    const [pack] = await loadQualityPacks(project);
    const setting = { config: project.config, resolve: () => undefined, executionTime: 0 };
    const planned = planRule(pack.rules[0], pack, setting);
    return planned.probe.aggregate.text;
  }

  test.each([
    [`day = '\${run_date}' -- it's \${run_date}`, "day = CAST('1970-01-01' AS DATE)"],
    [`a = 'b' AND day = DATE \${execution_dt}`, "a = 'b' AND day = CAST('1970-01-01' AS DATE)"],
  ])('a time variable in the filter %s', async (filter, expected) => {
    const project = await projectWith({
      ...MODEL,
      'dq/m.yml': `depends_on: s.m\nfilter: ${JSON.stringify(filter)}\nrules: [row_count > 0]`,
    });
    expect(await firstPlan(project)).toContain(expected);
  });

  test.each([
    ['invalid_count(id) = 0: {valid values: [1.10, 2.0, True, beta]}', "IN ('1.10', '2.0', 'true', 'beta')"],
    ['change avg last 60 for row_count < 5', 'count(1)'],
  ])('plans the rule %s', async (rule, expected) => {
    const project = await projectWith({ ...MODEL, 'dq/m.yml': `depends_on: s.m\nrules:\n  - ${rule}` });
    expect(await firstPlan(project)).toContain(expected);
  });

  test.each([
    ['anomaly detection for row_count > 5', 'finds its own thresholds', 'severity: warning'],
    ['anomaly detection for row_cuont', 'is not a rule', 'Did you mean row_count?'],
    ['schema: {fail: {when required column missing: [id]}}', 'the rule "schema"', 'row_count, missing_count'],
    ['group evolushun: {query: SELECT 1}', 'is not a rule', 'Did you mean group evolution?'],
    ['row_count > 0: {sample size: 10}', 'the setting "sample size"', 'samples limit'],
    ['invalid_count(id) = 0: {valid format: emial}', 'the format "emial"', 'Did you mean email?'],
    ['invalid_count(id) = 0', 'which values are invalid', 'valid min'],
    ['invalid_count(id) = 0: {valid min: 0, valid max: }', '"valid max" has no value', 'remove it'],
    [`invalid_count(id) = 0: {invalid values: ['\${run_date}']}`, 'in "invalid values"', 'failed rows'],
    ['change avg last 61 for row_count < 5', '"change avg last 61 for"', 'up to 60'],
    ['failed rows: {fail condition: id < 0, fail: when > 5%}', 'a percentage', 'number of rows'],
    ['group by: {query: SELECT 1, fields: [a], checks: []}', 'has no checks', 'Add one'],
    ['group evolution: {query: SELECT 1, fail: {}}', 'can never fail', 'when groups change'],
    [`row_count > 0: {filter: "day = \${rundate}"}`, 'the variable', 'Did you mean run_date?'],
    [`row_count > 0: {filter: "id = '\${env.ID}'"}`, 'the variable', '@name'],
    [`row_count > 0: {filter: "note = 'on \${run_date} only'"}`, 'within longer text', '||'],
    [`row_count > 0: {filter: "at > TIMESTAMP '\${run_date} 06:00:00'"}`, 'within longer text', '||'],
  ])('does not skip the rule %s', async (rule, words, fix) => {
    await expect(
      load({ 'dq/m.yml': `kind: dq\ndepends_on: s.m\nrules:\n  - ${rule}\n` }),
    ).rejects.toMatchObject({
      ...fault(words, 'dq/m.yml', 4),
      fix: expect.stringContaining(fix),
    });
  });

  test.each([
    ['row_cuont > 0', 'is not a rule'],
    ['row_count >> 0', 'is not a threshold'],
    ['row_count > 1,000', 'is not a threshold'],
    ['row_count between 9 and 1', 'is not a threshold'],
    ['row_count', 'has no threshold'],
    ['freshness(id) < 2', 'is not a threshold'],
    ['avg(id) < 5%', 'cannot be a percentage'],
    ['missing_count = 0', 'wrong arguments'],
    ['percentile(id, 101) > 0', 'wrong arguments'],
    ['invalid_count(id) = 0: {valid mni: 1}', 'no setting "valid mni"'],
    ['row_count > 0: {severity: high}', 'must be one of'],
    ['failed rows: {name: x}', 'either a query or a condition'],
    ['failed rows: {fail query: "SELECT (1"}', 'never closed'],
    ['{row_count > 0: null, name: x}', 'settings under it'],
  ])('refuses the rule %s', async (rule, words) => {
    const loading = load({ 'dq/m.yml': `kind: dq\ndepends_on: s.m\nrules:\n  - ${rule}\n` });
    await expect(loading).rejects.toMatchObject(fault(words, 'dq/m.yml', 4));
  });

  test.each([
    ['kind: dq\ndepends_on: s.n\n', 'no such model'],
    ['checks:\n  s.n: {validity: [row_count > 0]}\n', 'no such model'],
    ['---\ndepends_on: s.n\n---\ndepends_on: s.m\n', 'no such model'],
    ['depends_on: s.m\nrule: []\n', 'Unknown key rule'],
  ])('refuses the file %j', async (text, words) => {
    await expect(load({ 'models/dq/m.yaml': text })).rejects.toMatchObject(
      fault(words, 'models/dq/m.yaml', 2),
    );
  });

  test('a misspelt kind does not hide a pack', async () => {
    const loading = load({ 'models/m.yml': 'kind: qd\ndepends_on: s.m\nrules: [row_count > 0]\n' });
    await expect(loading).rejects.toMatchObject(fault('dq', 'models/m.yml', 1));
  });

  test('finds packs by folder or by kind, and passes over other YAML', async () => {
    const packs = await load({
      'dq/a.yml': '\uFEFFdepends_on: "LAKEHOUSE.S.M"\r\nrules:\r\n  - ROW_COUNT>0\r\n',
      'dq/empty.yml': '',
      'dq/metric.yml': 'kind: metric\nname: x\n',
      'models/b.yaml': 'kind: dq\ndepends_on: s.m\nprofiles: id\n---\nkind: dq\ndepends_on: s.m\n',
      'models/c.yaml': '{\n  "kind" : "dq", "depends_on": "s.m", "profiles": ["n"]\n}',
      'models/d.yml': '{depends_on: s.m, kind: dq, profiles: [x]}',
      'models/notes.yml': 'version: 2\nexample:\n  kind: dq\n',
      'models/semantics/c.yml': 'kind: semantic\n: [not even YAML',
    });
    expect(packs.map(({ key, rules, profiles }) => [key, rules.length, profiles])).toEqual([
      ['lakehouse.s.m', 1, []],
      ['lakehouse.s.m', 0, ['id']],
      ['lakehouse.s.m', 0, []],
      ['lakehouse.s.m', 0, ['n']],
      ['lakehouse.s.m', 0, ['x']],
    ]);
  });
});

test.each([
  ['model: s.n, outputs: {query: []}', 'no model lakehouse.s.n'],
  ['model: s.m, outputs: {query: {format: csv, rows: "id,\\n1,2"}}', 'values and no name'],
  ['model: s.m', 'expects nothing'],
  ['model: s.m, output: {query: []}', 'Unknown key t.output'],
  ['model: s.m, outputs: {query: {rows: [], query: SELECT 1}}', 'more than one of rows'],
  ['model: s.m, outputs: {query: [1]}', 'must be a mapping'],
  ['model: s.m, outputs: {query: {path: none.csv}}', 'no file none.csv'],
  ['model: s.m, outputs: {query: []}, vars: {start: 01/02/2026}', 'only one way'],
  ['model: s.m, outputs: {query: []}, inputs: {a.b: [], lakehouse.a.b: []}', 'given twice'],
])('refuses the unit test {%s}', async (body, words) => {
  const loading = projectWith({ ...MODEL, 'tests/test_m.yml': `\nt: {${body}}` });
  await expect(loading.then(loadUnitTests)).rejects.toMatchObject(fault(words, 'tests/test_m.yml', 2));
});

test("a unit test's markers for NULL are read as they are written", async () => {
  const rows = '{format: csv, csv_settings: {na_values: [-1.0]}, rows: "id\\n-1.0\\n-1"}';
  const project = await projectWith({
    ...MODEL,
    'tests/test_m.yml': `t: {model: s.m, outputs: {query: ${rows}}}`,
  });
  const [{ outputs }] = await loadUnitTests(project);
  expect(outputs[0].rowsFor([]).map((row) => row.get('id')?.text)).toEqual([undefined, '-1']);
});
