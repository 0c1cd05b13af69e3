import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { chooseCatalogs } from '../../../src/cluster/choose-catalogs.ts';
import { digest } from '../../../src/core/digest.ts';
import { toSql } from '../../../src/core/sql/print.ts';
import { renderStatements } from '../../../src/core/sql/render.ts';
import { userCacheDir } from '../../../src/core/user-dirs.ts';
import { defineModel, fingerprint } from '../../../src/engine/plan/definition.ts';
import { salted } from '../../../src/engine/plan/salt.ts';
import { lintProject } from '../../../src/engine/quality/lint.ts';
import { loadConfig } from '../../../src/project/config/config.ts';
import { writtenPython } from '../../../src/project/models/python-code.ts';
import { macroContext, projectScope } from '../../../src/project/models/scope.ts';
import { loadProject, readProject } from '../../../src/project/project.ts';
import { loadSettings } from '../../../src/project/settings/settings.ts';
import { macro, oneFolder, rendered } from './sqlmesh-project.ts';

const folderWith = oneFolder();
const projectWith = (files) => loadProject(folderWith(files).root);
const DUCKDB = { 'config.yaml': 'model_defaults: { dialect: duckdb }' };

async function aspectsOf(files) {
  const { models, config } = await projectWith(files);
  return Object.fromEntries(
    models.map((model) => [model.name.table, defineModel(model, config, new Map(), 'prod').data]),
  );
}

test("a PostgreSQL project's headers, sources and audits become ordinary ones", async () => {
  const project = await projectWith({
    'config.yaml': `gateways: { pg: { connection: { type: postgres, host: localhost, port: 5432, database: shop } } }
model_defaults: { dialect: postgres, cron: '@hourly', start: 2026-01-01, audits: ['number_of_rows(threshold := 0)'] }`,
    'external_models.yaml': `- name: '"shop"."raw"."sales"'\n  columns: { id: int8, price: float, at: timestamp, tags: "text[]" }`,
    'models/sales.sql': `-- Each sale.
MODEL (
  name s.sales,
  kind INCREMENTAL_BY_UNIQUE_KEY (
    unique_key id,
    when_matched (WHEN MATCHED THEN UPDATE SET target.price = source.price::int4 / 2),
    merge_filter target.at > @start_dt
  ),
  grain (id, at),
  tags (a, b),
  assertions (cheap(most := 5::int2)),
  profiles (price)
);
SELECT * FROM raw.sales WHERE at >= @start_ds AND id <> '7';
AUDIT (name cheap); SELECT * FROM @this_model WHERE price > @most AND id::text ~ '^1'`,
    'audits/alone.sql':
      "AUDIT (name alone, standalone true, cron '@weekly'); SELECT 1 FROM s.sales WHERE id ^ 2 < 0",
  });
  expect(project.config.pinnedPort).toBeUndefined();
  expect(project.externalModels).toMatchObject([
    {
      key: 'lakehouse.raw.sales',
      columns: [{ type: 'bigint' }, { type: 'double' }, { type: 'timestamp(3)' }, { type: 'array(varchar)' }],
    },
  ]);
  expect(project.models).toMatchObject([
    {
      key: 'lakehouse.s.sales',
      place: { file: 'models/sales.sql', line: 2 },
      description: 'Each sale.',
      reads: ['lakehouse.raw.sales'],
      schedule: { cron: '@hourly', start: '2026-01-01' },
      kind: {
        whenMatched: { text: expect.stringMatching(/^WHEN MATCHED.*AS INTEGER\) \/ 2/) },
        mergeFilter: { text: expect.stringMatching(/^"?target"?\."?at"? > @start_dt$/) },
      },
      grains: [['id', 'at']],
      tags: ['a', 'b'],
      profiles: ['price'],
      audits: [{ name: 'number_of_rows' }, { name: 'cheap', place: { line: 11 }, custom: {} }],
    },
  ]);
  expect(project.standaloneAudits).toMatchObject([
    { reads: ['lakehouse.s.sales'], schedule: { cron: '@weekly' } },
  ]);
  expect(rendered(project, 'sales')).toMatch(
    /sales.tags AS tags FROM lakehouse.raw.sales .* sales.at >= CAST\('2000-01-01' AS TIMESTAMP\(6\)\) AND sales.id <> 7$/,
  );
});

test('in a Trino project only the files that need SQLMesh go to it, and the others keep their fingerprints', async () => {
  const plain = { 'models/plain.sql': "MODEL (name s.plain); SELECT 100 * DECIMAL '0.25' AS x" };
  const alone = await aspectsOf(plain);
  const files = {
    ...plain,
    'macros/m.py': macro(
      'regions',
      "return '(' + ', '.join(f'(region := {each})' for each in ('eu', 'us')) + ')'",
    ),
    'macros/t.py': macro('twice', 'return x * 2', ', x').replace('sqlmesh', 'vulcan'),
    'macros/j.sql': '{% macro named(x) %}{{ x }} AS n{% endmacro %}',
    'models/each.sql': "MODEL (name s.in_@{region}, blueprints @regions()); SELECT @'@{region}' AS r",
    'models/jinja.sql': 'MODEL (name s.jinja); JINJA_QUERY_BEGIN; SELECT {{ named(twice(2)) }}; JINJA_END;',
    'models/big.sql': "MODEL (name s.big, dialect bigquery); # it's\nSELECT 'it\\'s' AS `a`, * FROM s.plain",
  };
  expect((await aspectsOf(files)).plain).toEqual(alone.plain);
  const project = await projectWith(files);
  expect(['plain', 'in_us', 'jinja', 'big'].map((name) => rendered(project, name))).toEqual([
    "SELECT 100 * DECIMAL '0.25' AS x",
    expect.stringMatching(/^SELECT '?us'? AS r$/),
    'SELECT 4 AS n',
    "SELECT 'it''s' AS a, plain.x AS x FROM lakehouse.s.plain AS plain",
  ]);
});

test('a fingerprint follows the source, the macros and the variables that a model uses, and not their layout', async () => {
  const files = ({ query = 'SELECT @rate() * @n AS x', rate = 'return 2', n = 1, star = '1 AS a' }) => ({
    'config.yaml': `model_defaults: { dialect: duckdb }\nvariables: { n: ${n} }`,
    'macros/m.py': macro('rate', rate),
    'models/m.sql': `MODEL (name s.m); ${query}`,
    'models/wide.sql': `MODEL (name s.wide); SELECT ${star}`,
    'models/star.sql': 'MODEL (name s.star); SELECT * FROM s.wide',
  });
  const first = await aspectsOf(files({}));
  const changedBy = async (edit) =>
    Object.entries(await aspectsOf(files(edit))).flatMap(([name, data]) =>
      digest(data) === digest(first[name]) ? [] : name,
    );
  expect(
    await changedBy({ query: '\nSELECT /* why */ @rate()*@n  AS x', rate: 'return (2)  # why' }),
  ).toEqual([]);
  // SQLMesh makes the same SQL of this one.
  expect(await changedBy({ query: 'SELECT @n * @rate() AS x' })).toEqual(['m']);
  expect(await changedBy({ rate: 'return 3' })).toEqual(['m']);
  expect(await changedBy({ n: 2 })).toEqual(['m']);
  expect(await changedBy({ star: '1 AS a, 2 AS b' })).toEqual(['wide', 'star']);
});

test('a file that a macro reads is an input of the cache and of the fingerprint', async () => {
  const files = (rate) => ({
    ...DUCKDB,
    'rate.txt': rate,
    'macros/m.py': macro('rate', "return open('rate.txt').read()"),
    'models/m.sql': 'MODEL (name s.m); SELECT @rate() AS x',
  });
  expect(await aspectsOf(files('1'))).not.toEqual(await aspectsOf(files('2')));
  expect(rendered(await projectWith(files('3')), 'm')).toBe('SELECT 3 AS x');
});

test('so are a file that it only looks for, and a variable of the environment, which is not shown', async () => {
  const files = (password) => ({
    '.env': `SHOP_PASSWORD=${password}`,
    'macros/m.py': `import os\n${macro('login', "return repr(os.environ['SHOP_PASSWORD'] + str(os.path.exists('data/on')))")}`,
    'models/m.sql': 'MODEL (name s.m); SELECT @login() AS x',
  });
  const before = await aspectsOf(files('hunter-one'));
  expect(await aspectsOf(files('hunter-two'))).not.toEqual(before);
  const project = await projectWith({ ...files('hunter-two'), 'data/on': '' });
  expect(rendered(project, 'm')).toBe("SELECT '${SHOP_PASSWORD}True' AS x");
  expect(JSON.stringify(project.models)).not.toContain('hunter');

  const { models } = await projectWith({
    ...files('hunter-two'),
    '.secrets/key': 'hunter-three',
    'macros/m.py': `from dotenv import dotenv_values\nALL = dict(dotenv_values('.env'))\n${macro('login', "return len(ALL['SHOP_PASSWORD'])")}`,
    'macros/k.py': `KEY = open('.secrets/key').read()\n${macro('key', 'return len(KEY)')}`,
    'models/m.sql': 'MODEL (name s.m); SELECT @login() + @key() AS x',
  });
  expect(JSON.stringify(models)).not.toContain('hunter');
  expect(models[0].query.foreign.variables).toEqual(['$SHOP_PASSWORD']);
});

test('a global that is read from any other file is not kept, and a new value needs a plan', async () => {
  const files = (key) => ({
    'config.py': `import json
from sqlmesh.core.config import Config
config = Config(variables={"api_key": json.load(open("login.json"))["key"]})`,
    'login.json': JSON.stringify({ key }),
    'lib/login.py': "import json\nLOGIN = json.load(open('login.json'))",
    'lib/shop.py': "from lib.login import LOGIN\nKEY = LOGIN['key']\nLIMIT = 7",
    'macros/a.py': 'import lib.login',
    'macros/c.py': `class Shop:\n    text = open('login.json').read()\n${macro('whole', 'return len(Shop.text)')}`,
    'macros/1_m.py': `from lib.shop import KEY, LIMIT\n${macro('key', 'return len(KEY) + LIMIT')}`,
    'models/m.sql': 'MODEL (name s.m); SELECT @key() AS x, @whole() AS y',
    'models/v.sql': 'MODEL (name s.v); SELECT @api_key AS x',
  });
  const planned = await projectWith(files('hunter-one'));
  const before = await aspectsOf(files('hunter-one'));
  expect(JSON.stringify(planned.models)).not.toContain('hunter');
  expect(planned.models[0].query.foreign.context).toMatchObject({
    code: { LIMIT: { payload: '7' } },
    readsFiles: true,
  });
  expect(rendered(planned, 'm', { executionTime: Date.now() })).toBe('SELECT 17 AS x, 20 AS y');
  expect((await aspectsOf(files('hunter-two'))).m).not.toEqual(before.m);
  expect(() => rendered(planned, 'm', { executionTime: Date.now() })).toThrow('The global KEY of');
});

test('nor is a value that a function has captured in any other way', async () => {
  const files = (key) => ({
    '.env': `SHOP_PASSWORD=${key}`,
    'key.txt': key,
    'lib/client.py': `TOKEN = None
def configure(token):
    global TOKEN
    TOKEN = token
def size():
    return len(TOKEN)`,
    'macros/a_setup.py': "from lib.client import configure\nconfigure(open('key.txt').read())",
    'macros/b.py': `from lib.client import size\n${macro('configured', 'return size()')}`,
    'macros/c.py': `import os
from sqlmesh import macro
KEY = os.environ['SHOP_PASSWORD']
def declare(password, extra):
    class Shop:
        login = open('key.txt').read() + '!'
    def helper(given=KEY):
        return len(given) + len(Shop.login)
    @macro()
    def closed(evaluator):
        return len(password) + extra
    @macro()
    def defaulted(evaluator):
        return helper()
declare(KEY + '?', 7)`,
    'models/m.sql': 'MODEL (name s.m); SELECT @configured() AS x, @closed() AS y, @defaulted() AS z',
    'audits/small.sql': 'AUDIT (name small); SELECT * FROM @this_model WHERE x > 99',
    'models/p.py': `from sqlmesh import model
from sqlmesh.core.dialect import parse_one
def declare(name, token):
    @model(name, is_sql=True, kind='FULL')
    def entry(evaluator):
        return f'SELECT {len(token)} AS x'
key = open('key.txt').read()
declare('s.short', key + 'a')
declare('s.long', key + 'abc')
@model('s.@{shop}', is_sql=True, kind='FULL', audits=['small', ('number_of_rows', {'threshold': parse_one('@n')})], blueprints=[dict(shop='eu', Pass=key, n=1), dict(shop='us', Pass=key * 2, n=2)])
def each(evaluator):
    x = len(evaluator.blueprint_var('pass')) + evaluator.blueprint_var('n')
    return f'SELECT {x} AS x'`,
  });
  const planned = await projectWith(files('hunter-one'));
  const whole = planned.models.map((model) => defineModel(model, planned.config, new Map(), 'prod'));
  const kept = whole.map((definition) => salted(definition, undefined));
  expect(JSON.stringify(kept)).not.toContain('hunter');
  const models = kept.map(({ model }) => model);
  const run = (name) => rendered({ ...planned, models }, name, { executionTime: Date.now() });
  expect(['m', 'short', 'long', 'eu', 'us'].map(run)).toEqual([
    'SELECT 10 AS x, 18 AS y, 21 AS z',
    ...[11, 13, 11, 22].map((x) => `SELECT ${x} AS x`),
  ]);
  // As they were when state held the values.
  expect(kept.map((each) => fingerprint(each).slice(0, 8)).join(' ')).toBe(
    '4bc0551b 0f19665f a899b6cb c75e86fb c652228c',
  );
  await projectWith(files('hunter-two'));
  expect(() => run('short')).toThrow('The value token of models.p has changed');
  expect(() => run('us')).toThrow('The value pass of models.p has changed');
});

test('a module that it imports only when it runs is an input too, and an edit to that needs a plan', async () => {
  const files = (rate) => ({
    ...DUCKDB,
    'lib/rates.py': 'from .values import RATE',
    'lib/values.py': `RATE = ${rate}`,
    'macros/m.py': macro('rate', 'from lib import rates\n    return rates.RATE'),
    'models/m.sql': 'MODEL (name s.m); SELECT @rate() AS x',
  });
  const first = await aspectsOf(files('1'));
  expect(await aspectsOf(files('1  # Why.'))).toEqual(first);
  const planned = await projectWith(files('2'));
  expect(rendered(planned, 'm', { executionTime: Date.now() })).toBe('SELECT 2 AS x');
  expect(await aspectsOf(files('3'))).not.toEqual(first);
  expect(() => rendered(planned, 'm', { executionTime: Date.now() })).toThrow('lib.values has changed');
});

test('what config.py or a module takes from the clock is not cached', async () => {
  const stamp = 'from datetime import datetime\ndef stamp():\n    return str(datetime.now())\n';
  const { root } = folderWith({
    'config.py': `${stamp}from sqlmesh.core.config import Config\nconfig = Config(variables={"at": stamp()})`,
    'macros/m.py': `${stamp}AT = stamp()\n${macro('loaded', 'return repr(AT)')}`,
    'models/a.sql': 'MODEL (name s.a); SELECT @at AS x',
    'models/b.sql': 'MODEL (name s.b); SELECT @loaded() AS x',
  });
  const [first, second] = [await loadProject(root), await loadProject(root)];
  for (const name of ['a', 'b']) expect(rendered(second, name)).not.toBe(rendered(first, name));
});

// Each was compared on its own engine and on Trino: the first spelling differs, and the second does not.
const CHANGED_VALUES = {
  duckdb: [
    ['i // 2', 'trunc(i / 2)::bigint', '7 // 2'],
    ['10 * mod(i, 4)', '10 * (mod(i, 4))', 'mod'],
    ['m / 3', 'm::double / 3 + i / 3', 'quotient'],
    ['100.0 * i / 9', '100.0 * i::double / 9', 'quotient'],
    ['floor(log10(i))', 'floor(round(log10(i), 12))', 'logarithm'],
    ['first(i ORDER BY m) OVER ()', 'min_by(i, m) OVER ()', 'any value'],
    ['dayofweek(d)', 'extract(dow FROM d) % 7', 'dayofweek'],
    ["date_diff('day', ts, d)", "date_diff('day', d, date_trunc('day', ts))", 'boundaries'],
    ["regexp_extract(s, 'a')", "coalesce(regexp_extract(s, 'a'), '')", 'no match'],
    ['right(s, 2)', 'reverse(left(reverse(s), 2))', 'loses characters'],
  ],
  postgres: [
    ['m::numeric', 'm::numeric(38, 9)', 'whole number'],
    ['avg(m) OVER ()', 'avg(m::float8) OVER () + i / 2', 'average'],
    ['(SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY i))', 'i', 'approximate'],
    ['greatest(i, m)', 'greatest(coalesce(i, m), coalesce(m, i))', 'greatest'],
    ["date_part('dow', d)", "date_part('dow', d) % 7", 'Sunday'],
    ["ts AT TIME ZONE 'CET'", "ts AT TIME ZONE 'UTC'", 'AT TIME ZONE'],
    ["to_char(d, 'Mon YYYY')", "to_char(ts, 'YYYY-MM HH12MI')", 'to_char'],
    ["concat_ws('-', s, 'a')", "array_to_string(ARRAY[s, 'a'], '-')", 'concat_ws'],
    ["split_part(s, ' ', 2)", "split_part(s, ' ', 1)", 'split_part'],
    ["regexp_replace(s, 'a', '')", "regexp_replace(s, '^a', '')", 'every match'],
    ['substring(s, 0, 3)', 'substring(s, 1, 2)', 'is empty'],
    ["s LIKE 'a\\_b'", "s LIKE 'a!_b' ESCAPE '!'", 'backslash'],
    ["s::jsonb ->> 'a'", 's', 'JSON string'],
  ],
};

test('a value that translation changes is found at its line, and its safe spelling is not', async () => {
  const cases = Object.entries(CHANGED_VALUES);
  const { models } = await projectWith({
    ...DUCKDB,
    'external_models.yaml': `- name: raw.t\n  columns: { i: int, m: 'decimal(9,2)', s: text, d: date, ts: timestamp }`,
    ...Object.fromEntries(
      cases.map(([dialect, rows]) => {
        const items = [0, 1].flatMap((side) => rows.map((row, index) => `${row[side]} AS c${side}_${index}`));
        // With a macro in it, SQLMesh parses a query again.
        const filter = dialect === 'postgres' ? ' WHERE ts > @execution_dt' : '';
        const text = `MODEL (name s.${dialect}, dialect ${dialect});\nSELECT ${items.join(',\n')} FROM raw.t${filter}`;
        return [`models/${dialect}.sql`, text];
      }),
    ),
  });
  expect(
    models.map(({ query }) => query.foreign.changedValues.map(({ line, effect }) => [line, effect])),
  ).toEqual(
    cases.map(([, rows]) => rows.map(([, , effect], index) => [index + 2, expect.stringContaining(effect)])),
  );
});

test('a Python model that gives SQL is translated, and shown as it was written', async () => {
  const project = await projectWith({
    ...DUCKDB,
    'models/a.sql': 'MODEL (name s.a); SELECT 1 AS x',
    'models/b.py': `from sqlmesh import model
@model("s.b", is_sql=True)
def query(evaluator):
    return "SELECT x ** 2 AS y FROM s.a"`,
  });
  expect(project.models[1].reads).toEqual(['lakehouse.s.a']);
  expect(rendered(project, 'b')).toBe('SELECT POWER(a.x, 2) AS y FROM lakehouse.s.a AS a');
  expect(project.models.map(writtenPython)).toEqual([
    undefined,
    expect.stringMatching(/^def query.*x \*\* 2/s),
  ]);
});

test("a window's end does not become the next midnight", async () => {
  const project = await projectWith({
    ...DUCKDB,
    'models/m.sql': `MODEL (name s.m, kind INCREMENTAL_BY_UNIQUE_KEY (unique_key a));
SELECT @end_dt AS a, @end_dtntz AS b, @end_ts::timestamp AS c, @end_dt::timestamp AS d`,
  });
  expect(rendered(project, 'm').match(/(?<=AS )TIMESTAMP[(6)]*?( WITH TIME ZONE)?(?=\) AS)/g)).toEqual([
    'TIMESTAMP(6) WITH TIME ZONE',
    'TIMESTAMP(6)',
    'TIMESTAMP(6)',
    'TIMESTAMP(6) WITH TIME ZONE',
    'TIMESTAMP(6)',
  ]);
});

test('what is read only at other times still counts as read', async () => {
  const { models } = await projectWith({
    ...DUCKDB,
    'models/m.sql': `MODEL (name s.m);
SELECT CASE WHEN @execution_date > DATE '2025-01-01' THEN (SELECT x FROM s.later) ELSE 0 END AS x`,
    'models/later.sql': 'MODEL (name s.later); SELECT 1 AS x',
  });
  expect(models.at(-1)).toMatchObject({ key: 'lakehouse.s.m', reads: ['lakehouse.s.later'] });
});

test('each fault is told at its own line, and stops only its own model', async () => {
  const { project, problems } = await readProject(
    folderWith({
      ...DUCKDB,
      'macros/m.py': macro('share', 'parts = [\n        0,\n    ]\n    # Why.\n    return 1 / parts[0]'),
      'macros/ask.py': macro(
        'ask',
        "return 1 if evaluator.runtime_stage == 'loading' else evaluator.engine_adapter.fetchone('x')",
      ),
      'macros/broken.py': 'def f(:\n  pass',
      'models/asks.sql': 'MODEL (name s.asks); SELECT @ask() AS x',
      'models/fine.sql': 'MODEL (name s.fine); SELECT 1 AS x',
      'models/raises.sql': 'MODEL (name s.raises); SELECT @share() AS x',
      'models/typo.sql': 'MODEL (name s.typo);\nSELECT 1 AS x\nFROM (SELECT 1',
      'models/no_trino.sql':
        "MODEL (name s.no_trino);\nSELECT list_sort([1], 'DESC') AS x, quantile_cont(1, 0.5) AS y, mode(1) AS z FROM t.u ASOF JOIN t.v USING (a) PIVOT(sum(a) FOR b IN (1))",
    }).root,
  );
  expect(project.models.map(({ key }) => key)).toEqual(['lakehouse.s.fine']);
  expect(
    problems
      .map(({ place, code, message, stops }) => [`${place.file}:${place.line}`, code, message, stops])
      .sort(),
  ).toEqual([
    ['macros/ask.py:7', 'unsupported', expect.stringContaining('engine_adapter.fetchone'), 'models/asks.sql'],
    ['macros/broken.py:1', 'python', expect.stringContaining('SyntaxError'), undefined],
    ['macros/m.py:11', 'python', 'ZeroDivisionError: division by zero.', 'models/raises.sql'],
    [
      'models/no_trino.sql:2',
      'untranslatable',
      expect.stringContaining('cannot translate'),
      'models/no_trino.sql',
    ],
    ['models/typo.sql:3', 'python', expect.stringContaining('Expecting )'), undefined],
  ]);
});

test("a macro in after_all lists the environment's schemas, and has statements run", async () => {
  const { config } = await projectWith({
    'config.yaml': "after_all: ['@open_up()']",
    'macros/m.py': macro(
      'open_up',
      "for each in evaluator.schemas: evaluator.engine_adapter.execute(f'CREATE SCHEMA {each}_log')",
    ),
  });
  const moment = {
    stage: 'after_all',
    executionTime: 0,
    views: [{ catalog: 'lakehouse', schema: 's__dev', table: 't' }],
  };
  const statements = renderStatements(config.afterAll[0], macroContext(projectScope(config), config, moment));
  expect(statements.map((tokens) => toSql(tokens).text)).toEqual(['CREATE SCHEMA s__dev_log']);
});

test("the project's own lint rules run, and a star that SQLMesh expands is still found", async () => {
  const project = await projectWith({
    'config.yaml': 'linter: { enabled: true, rules: [NoMissingOwner], warn_rules: [noselectstar] }',
    'linter/user.py': `from sqlmesh.core.linter.rule import Rule

class NoMissingOwner(Rule):
    def check_model(self, model):
        return None if model.owner else self.violation(f"One of {len(self.context.models)} has no owner.")
`,
    'models/a.sql': 'MODEL (name s.a); SELECT 1 AS x',
    'models/b.sql': 'MODEL (name s.b, owner me, dialect duckdb); SELECT * FROM s.a',
  });
  expect(lintProject(project, [])).toMatchObject([
    { model: 'lakehouse.s.a', rule: 'nomissingowner', level: 'error', message: 'One of 2 has no owner.' },
    { model: 'lakehouse.s.b', rule: 'noselectstar', level: 'warning' },
  ]);
});

test('config.py needs no driver or credential, and its secrets reach neither a model nor the cache', async () => {
  const { root } = folderWith({
    '.env': 'API_TOKEN=hunter2-token',
    'config.py': `import os
from sqlmesh.core.config import *

config = Config(
    gateways={
        "local": GatewayConfig(connection=DuckDBConnectionConfig(catalogs={"main": "main.db", "raw": "raw.db"})),
        "pg": GatewayConfig(connection=PostgresConnectionConfig(host="db", user=None, password=os.environ["PG_PASSWORD"])),
        "prod": {"connection": {"type": "trino", "port": int(os.getenv("PROD_PORT"))}},
    },
    default_gateway="local",
    model_defaults=ModelDefaultsConfig(dialect="duckdb", kind="FULL", audits=["not_null(columns := (t))"]),
    variables={"token": os.environ["API_TOKEN"][::-1], "size": 3},
    linter=LinterConfig(enabled=True, rules=["noselectstar"]),
)
`,
    'models/m.sql': 'MODEL (name main.s.m); SELECT @token AS t, @size AS n',
  });
  const project = await loadProject(root);
  const { config, models } = project;
  expect(config).toMatchObject({
    gateway: 'local',
    linter: { enabled: true, place: { file: 'config.py', line: 13 } },
  });
  expect(models).toMatchObject([
    { key: 'lakehouse.s.m', kind: { name: 'FULL' }, audits: [{ name: 'not_null' }] },
  ]);
  expect(rendered(project, 'm')).toBe("SELECT '${token}' AS t, 3 AS n");
  const catalogs = await chooseCatalogs(config, await loadSettings(root));
  expect(catalogs.map(({ catalog }) => catalog.name)).toEqual(expect.arrayContaining(['lakehouse', 'raw']));
  const cache = join(userCacheDir(), 'translations', digest(root));
  const kept = readdirSync(cache).map((name) => readFileSync(join(cache, name), 'utf8'));
  expect(JSON.stringify([models, kept])).not.toMatch(/hunter2|2retnuh/);
  expect(readdirSync(root).sort()).toEqual(['.env', 'config.py', 'models']);
});

test('a variable that config.py lacks is an error where it decides a branch', async () => {
  const { root } = folderWith({
    'config.py': `import os
from sqlmesh.core.config import Config
config = Config(variables={"size": 1 if os.environ["STAGE_OF_SHOP"] == "prod" else 2})`,
  });
  await expect(loadConfig(root)).rejects.toMatchObject({
    message: "KeyError: 'STAGE_OF_SHOP'.",
    place: { file: 'config.py', line: 3 },
  });
});
