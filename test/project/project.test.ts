import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadProject, readProject } from '../../src/project/project.ts';
import { folderWith, modelFrom, projectWith, refusal } from './folder.ts';

const view = (name, from = 'src.t') => `MODEL (name ${name}); SELECT * FROM ${from}`;

test('models come in order, from the files that are not ignored, hidden, empty or disabled', async () => {
  const root = folderWith({
    'config.yaml': 'ignore_patterns: ["*.draft.sql", "models/old/**", "tmp/*.py"]',
    'models/a.SQL': view('s.a', 's.b'),
    'models/deep/b.sql': view('s.b'),
    'models/deep/c.draft.sql': 'broken',
    'models/deep/tmp/x.py': 'import x',
    'models/old/v1/c.sql': 'broken',
    'models/._a.sql': 'broken',
    'models/empty.sql': '-- later',
    'models/off.sql': view('s.off, enabled false'),
    'models/semantic.yml': 'kind: semantic',
  });
  symlinkSync(join(root, 'models'), join(root, 'models/deep/loop'));
  expect((await loadProject(root)).models.map(({ key }) => key)).toEqual(['lakehouse.s.b', 'lakehouse.s.a']);
});

test('names are inferred from paths when asked', async () => {
  const { models } = await projectWith({
    'config.yaml': 'model_naming: { infer_names: true }',
    'models/shop/A.sql': 'SELECT 1 AS a',
    'models/x/cat/shop/b.sql': 'MODEL (kind FULL); SELECT 1 AS a',
    'models/shop/c.sql': view('own.name'),
  });
  expect(models.map(({ key }) => key)).toEqual(['cat.shop.b', 'lakehouse.own.name', 'lakehouse.shop.a']);
});

test("every file's problem is reported in one go, beside what did load", async () => {
  const root = folderWith({
    'audits/bad.sql': 'SELECT 1',
    'external_models.yaml': '- nme: a.b',
    'models/a.sql': view('s.a', 's.b'),
    'models/b.sql': view('s.b', 's.a'),
    'models/c.sql': view('lakehouse.S.A'),
    'models/d.sql': 'MODEL (name s.d',
  });
  const { project, problems } = await readProject(root);
  expect(project.models).toHaveLength(2);
  expect(problems.map(({ place, message }) => `${place.file} ${message}`)).toEqual([
    'audits/bad.sql This statement belongs to no audit.',
    'models/d.sql This ( is never closed.',
    'external_models.yaml Unknown key 0.nme.',
    'models/c.sql lakehouse.s.a is already defined at models/a.sql:1:1.',
    'models/a.sql Models read each other in a loop: lakehouse.s.a -> lakehouse.s.b -> lakehouse.s.a.',
  ]);
  expect(await refusal(() => loadProject(root))).toMatch(
    /audits\/bad.sql:1.*4 more problems.*models\/d.sql:1/,
  );
});

test('a fault in model_defaults is reported once', async () => {
  const root = folderWith({
    'config.yaml': 'model_defaults:\n  cron: never',
    'models/a.sql': view('s.a'),
    'models/b.sql': view('s.b'),
  });
  expect((await readProject(root)).problems).toMatchObject([{ place: { file: 'config.yaml', line: 2 } }]);
});

describe('audits', () => {
  const audits = {
    'config.yaml': 'variables: { floor: 0 }',
    'audits/a.sql': `AUDIT (name Capped, defaults (cap = 9, column = a), blocking false);
      SELECT * FROM @this_model JOIN ref.caps USING (a) WHERE @column NOT BETWEEN @floor AND @cap;
      AUDIT (name later, skip true); SELECT 1;
      AUDIT (name needy); SELECT * FROM @this_model WHERE @column < 0;
      AUDIT (name alone, standalone true, depends_on (s.z)); @DEF(t, s.m); SELECT * FROM @t`,
  };
  const attach = (list, rest = '') =>
    modelFrom(`MODEL (name s.m,\nassertions (${list})); SELECT 1 AS a; ${rest}`, audits);

  test('built-in ones keep their arguments as written', async () => {
    const { audits: uses } = await attach(
      'NOT_NULL_non_blocking(columns := (a, b)), forall(criteria = (a = @start_ds), blocking := false), mystery',
    );
    expect(uses.map(({ name, blocking, custom }) => [name, blocking, custom])).toEqual([
      ['not_null', false, undefined],
      ['forall', false, undefined],
      ['mystery', true, undefined],
    ]);
    expect(uses[1].arguments).toEqual({
      criteria: { text: '(a = @start_ds)', place: { file: 'models/m.sql', line: 2, column: 73 } },
    });
  });

  test('custom ones carry their query, defaults, variables and reads', async () => {
    const { audits: uses, reads } = await attach('capped(cap := 5), capped(blocking := true), later');
    expect(uses).toMatchObject([
      {
        blocking: false,
        arguments: { cap: { text: '5' }, column: { text: 'a' } },
        custom: { reads: ['lakehouse.ref.caps'], scope: { variables: { floor: { value: 0 } } } },
      },
      { blocking: true, arguments: { cap: { text: '9' } } },
    ]);
    expect(reads).toEqual([]);
  });

  test("one in the model's file hides its namesake", async () => {
    const model = await attach('capped', 'AUDIT (name capped); SELECT * FROM @this_model;');
    expect(model).toMatchObject({
      postStatements: [],
      audits: [{ blocking: true, custom: { query: { text: 'SELECT * FROM @this_model' } } }],
    });
  });

  test('standalone ones belong to the project', async () => {
    expect((await projectWith(audits)).standaloneAudits).toMatchObject([
      { name: 'alone', reads: ['lakehouse.s.m', 'lakehouse.s.z'] },
    ]);
  });

  test.each([
    ['alone', /^models\/m.sql:2 alone is a standalone audit/],
    ['needy', /^audits\/a.sql:4 .*column.*attached at models\/m.sql:2/],
    ['not_null(a)', /^models\/m.sql:2 not_null must be a list of name = value/],
    ['not_null(columns := a) unique_values(columns := a)', /^models\/m.sql:2 .*missing comma/],
  ])('refuses %s', async (list, expected) => {
    expect(await refusal(() => attach(list))).toMatch(expected);
  });

  test.each([
    ['AUDIT (name a);\nAUDIT (name b); SELECT 1', /:1 This audit has no query/],
    ['AUDIT (name a); SELECT 1;\nAUDIT (name A); SELECT 2', /:2 The audit a is already defined/],
    ['AUDIT (name a, standalone true, blocking true); SELECT 1', /cannot block/],
    ["AUDIT (name a, cron '@daily'); SELECT 1", /cron would have no effect/],
    ["AUDIT (name a, standalone true, cron 'often'); SELECT 1", /not a valid cron/],
    ['AUDIT (name a, dialect trinio); SELECT 1', /trinio dialect/],
  ])('refuses the file %j', async (sql, expected) => {
    expect(await refusal(() => projectWith({ 'audits/a.sql': sql }))).toMatch(expected);
  });
});

describe('external models', () => {
  test.each(['external_models.yaml', 'schema.yaml', 'input.yaml', 'inputs.yml', 'external_models/crm.yaml'])(
    'are read from %s',
    async (file) => {
      const { externalModels } = await projectWith({
        [file]: `
- name: '"CRM"."app"."users"'
  gateway: default
  columns: { Id: INT, name: TEXT }
  audits: [{ name: not_null, columns: "[id]" }]
- name: crm.app.users
- { name: crm.app.elsewhere, gateway: other }`,
      });
      expect(externalModels).toMatchObject([
        {
          key: 'crm.app.users',
          place: { file, line: 2 },
          columns: [
            { name: 'id', type: 'integer' },
            { name: 'name', type: 'varchar' },
          ],
          audits: [{ name: 'not_null', arguments: { columns: { text: '[id]' } } }],
        },
      ]);
    },
  );

  test('may be a MODEL of kind EXTERNAL', async () => {
    expect(
      await projectWith({ 'models/e.sql': 'MODEL (name a.b, kind EXTERNAL, columns (x INT));' }),
    ).toMatchObject({
      models: [],
      externalModels: [{ key: 'lakehouse.a.b', columns: [{ name: 'x' }] }],
    });
  });

  test('cannot share a name with a model', async () => {
    expect(
      await refusal(() => projectWith({ 'models/a.sql': view('s.a'), 'schema.yaml': '- name: s.a' })),
    ).toMatch(/^schema.yaml:1 .*already defined at models\/a.sql/);
  });
});

test.each([
  [
    'files',
    (size) =>
      Object.fromEntries(
        Array.from({ length: size }, (_, n) => [
          `models/m${n}.sql`,
          view(`s.m${n}, cron '0 6 * * *'`, `s.m${n + 1}`),
        ]),
      ),
  ],
  [
    'blueprints',
    (size) => ({
      'models/m.sql': view(`s.m@{n}, blueprints (${Array.from({ length: size }, (_, n) => `(n := ${n})`)})`),
    }),
  ],
])('loading time grows in line with the count of %s', async (_, files) => {
  const cpuTime = async (size) => {
    const root = folderWith(files(size));
    const before = process.cpuUsage();
    expect((await loadProject(root)).models).toHaveLength(size);
    return process.cpuUsage(before).user;
  };
  const small = await cpuTime(300);
  expect(await cpuTime(3000)).toBeLessThan(small * 30);
});

test('the samples in docs/reference/project.md make a project', async () => {
  const page = readFileSync(new URL('../../docs/reference/project.md', import.meta.url), 'utf8');
  const [config, model, audit, externals] = [...page.matchAll(/^```\w.*\n([^`]+)^```/gm)].map(
    ([, text]) => text,
  );
  const project = await projectWith({
    'config.yaml': config,
    'hooks/prepare.sql': 'SELECT 1',
    'models/m.sql': model.replace('assertions (', 'assertions (at_most(column := total), '),
    'audits/a.sql': audit,
    'external_models.yaml': externals,
  });
  expect(project.models).toMatchObject([
    { reads: [project.externalModels[0].key], columnDescriptions: { total: 'Before tax.' } },
  ]);
  expect(project.models[0].audits[0].arguments.cap.text).toBe('100');
});

const CAPPED = 'AUDIT (name capped, defaults (cap = 9)); SELECT * FROM @this_model WHERE @column > @cap;';

test.each([
  [
    {
      'models/m.sql': `MODEL (name s.m,\naudits (capped(column := a, capp := 1))); SELECT 1 AS a; ${CAPPED}`,
    },
    'models/m.sql:2 The audit capped has no argument capp. Did you mean cap?',
  ],
  [
    {
      'models/m.sql': `MODEL (name s.m,\naudits (capped(column := a, caps := 1))); SELECT 1 AS a; ${CAPPED.replace('>', '+ caps >')}`,
    },
    'models/m.sql:2 The audit capped has no argument caps. Did you mean cap?',
  ],
  [
    { 'models/m.sql': `${view('s.m')};\n${CAPPED}\n${CAPPED}` },
    'models/m.sql:3 The audit capped is given twice',
  ],
  [
    { 'config.yaml': 'model_defaults:\n  audits: [a]\n  assertions: [b]' },
    'config.yaml:3 The list of audits is given twice',
  ],
  [
    { 'external_models.yaml': '- name: s.t\n  columns: { id: INT, ID: TEXT }' },
    'external_models.yaml:2 The column id is given twice',
  ],
])('refuses what would otherwise be dropped without a word: %j', async (files, message) => {
  expect(await refusal(() => projectWith(files))).toContain(message);
});

test('a custom audit may be given an argument that it does not read', async () => {
  const { audits } = await modelFrom(
    `MODEL (name s.m, audits (capped(column := a, note := 1))); SELECT 1 AS a; ${CAPPED}`,
  );
  expect(Object.keys(audits[0].arguments)).toEqual(['cap', 'column', 'note']);
});

test('a decimal default keeps its scale, and other YAML values are spelt as in SQL', async () => {
  const model = await modelFrom(view('s.m'), {
    'config.yaml': 'model_defaults: { session_properties: { a: 1.10, b: True, c: null, d: +5 } }',
  });
  expect(model.sessionProperties).toEqual({ a: '1.10', b: 'true', d: '5' });
});
