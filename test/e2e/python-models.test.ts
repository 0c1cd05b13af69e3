import { beforeAll, expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { defaultConfig, uniqueName } from '../support/shared-cluster.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';

// One project in DuckDB's dialect, which each test takes up where the last left it.

const s = uniqueName('py');
const IMPORTS =
  'import os, pandas as pd, sqlglot\nfrom sqlmesh import model\nfrom sqlmesh.core.model import ModelKindName\n';
const DAILY = `kind={"name": ModelKindName.INCREMENTAL_BY_TIME_RANGE, "time_column": "d"}, start="2026-03-01"`;
const EXACT = {
  id: ['bigint', '9007199254740993'],
  wide: ['decimal(38,9)', '12345678901234567890.123456789'],
  price: ['decimal(9,2)', '19.99'],
  seen: ['timestamp', '9999-03-01 23:59:59.999999'],
  zoned: ['timestamptz', '2026-03-01 10:00:00.000001 UTC'],
  d: ['date', '2026-03-01'],
  note: ['text', 'None'],
};
const typed = (index) => `{${Object.entries(EXACT).map(([name, each]) => `"${name}": "${each[index]}"`)}}`;

/** Its body starts on line 6. */
const python = (name, options, body) => ({
  [`models/${name}.py`]: `${IMPORTS}@model("${s}.${name}", ${options})
def execute(context, start, end, **kwargs):
${body.replace(/^/gm, '    ')}\n`,
});
const parent = (n) => ({ 'models/parent.sql': model(`${s}.parent`, 'kind FULL', `SELECT ${n} AS n`) });
const days = (last = 'pass') =>
  python(
    'days',
    `${DAILY}, columns={"d": "date", "n": "int"}, audits=[("not_null", {"columns": [sqlglot.column("n")]})], signals=[("arrived", {"source": "${s}"})]`,
    `(n,) = context.engine_adapter.fetchone(f"SELECT n FROM {context.resolve_table('${s}.parent')}")
print("token", os.environ["PY_TOKEN"])
for day in pd.date_range(start, end):
    yield pd.DataFrame({"N": [n * context.var("factor")], "d": [day]})
${last}`,
  );

let project: Awaited<ReturnType<typeof useModels>>;
const arrived = (...list) => project.source('arrived', 'day', list.join(', '));
const loaded = (schema = s) => project.lines(`SELECT day(d), n FROM lakehouse.${schema}.days`);

beforeAll(async () => {
  await activateSqlmesh();
  project = await useModels(s, {
    'config.yaml': `${defaultConfig().replace('dialect: trino', 'dialect: duckdb')}variables: { factor: 10 }`,
    'signals/arrived.py': `from sqlmesh import signal
@signal()
def arrived(batch, context, source: str):
    found = set(context.fetchdf(f"SELECT day FROM sources.{source}.arrived").day)
    return [each for each in batch if each[0].day in found]`,
    '.env': 'PY_TOKEN=sup3r-s3cret-value',
    ...parent(1),
    ...days(),
    'models/reader.sql': model(
      `${s}.reader`,
      "kind INCREMENTAL_BY_TIME_RANGE (time_column d), start '2026-03-01'",
      `SELECT d FROM ${s}.days WHERE d BETWEEN @start_date AND @end_date`,
    ),
    ...python(
      'copy',
      `kind="FULL", columns={**${typed(0)}, "tags": "int[]", "size": "struct(w double, h text)", "third": "decimal(5,2)"}`,
      `rows = context.fetchdf("SELECT *, [1, NULL] AS tags FROM sources.${s}.exact")
return rows.assign(size=[{"w": 0.1, "h": "é"}, None], third=rows.price / 3)`,
    ),
    ...python(
      'regions_@{region}',
      'kind="FULL", columns={"name": "text"}, blueprints=[{"region": "eu"}, {"region": "us"}], post_statements=["COMMENT ON TABLE @this_model IS \'made\'"]',
      `if context.blueprint_var("region") == "eu" and end.day < 4:
    yield "SELECT 'a' || 'b' AS name"
    yield pd.DataFrame({"name": ["eu"]})`,
    ),
    'tests/test_days.yaml': `days:
  model: ${s}.days
  vars: { start: 2026-01-01, end: 2026-01-02, factor: 3 }
  inputs: { ${s}.parent: [{ n: 2 }] }
  outputs: { query: [{ d: 2026-01-01, n: 6 }, { d: 2026-01-02, n: 6 }] }`,
  });
  const types = { timestamp: 'timestamp(6)', timestamptz: 'timestamp(6) with time zone', text: 'varchar' };
  const cells = Object.values(EXACT).map(([type, text]) => `CAST('${text}' AS ${types[type] ?? type})`);
  await project.source('exact', Object.keys(EXACT).join(), `(${cells}), (${cells.map(() => 'NULL')})`);
  await arrived(1, 3);
}, 300_000);

test('DataFrames, generators and queries are built with exact values, as far as the signal allows', async () => {
  const { stdout, stderr } = await project.succeed('plan', '--auto-apply', ...onDay(4));
  expect(stderr).toContain('Unit tests');
  expect(stderr).toMatch(/models\/days.py: token \$\{PY_TOKEN\}/);
  expect(stdout).toMatch(
    /days waits for a signal that 2026-03-02.*\n.*reader waits for its upstream to load 2026-03-02/,
  );
  expect(await loaded()).toEqual(['1|10', '3|10']);
  expect(await project.lines(`SELECT day(d) FROM lakehouse.${s}.reader`)).toEqual(['1', '3']);
  const columns = Object.keys(EXACT).join();
  expect(await project.lines(`SELECT ${columns} FROM lakehouse.${s}.copy`)).toEqual(
    await project.lines(`SELECT ${columns} FROM sources.${s}.exact`),
  );
  expect(await project.lines(`SELECT tags, size.w, size.h, third FROM lakehouse.${s}.copy`)).toEqual([
    '1,|0.1|é|6.66',
    '1,|null|null|null',
  ]);
  expect(
    await project.lines(`TABLE lakehouse.${s}.regions_eu UNION ALL TABLE lakehouse.${s}.regions_us`),
  ).toEqual(['ab', 'eu']);
});

test('run works from state, loads what has become ready, and keeps the rows of a model that yields nothing', async () => {
  project.write(days('raise ValueError("not planned")'));
  await arrived(2, 4);
  const { unready } = JSON.parse((await project.succeed('run', '--json', ...onDay(6))).stdout);
  expect(unready).toMatchObject([
    { model: `lakehouse.${s}.days`, intervals: [{ start: expect.stringContaining('03-05') }] },
  ]);
  expect(await loaded()).toEqual(['1|10', '2|10', '3|10', '4|10']);
  expect(await project.lines(`TABLE lakehouse.${s}.regions_eu`)).toEqual(['ab', 'eu']);
});

test("an edit upstream rebuilds it from that environment's tables, and each fault is told at its line", async () => {
  project.write({ ...days(), ...parent(2) });
  const faults = {
    raises: ['x = 1\n\n# A comment.\nreturn x / 0', /raises.py:9/, 'ZeroDivisionError'],
    writes: [`context.fetchdf("DELETE FROM sources.${s}.exact")`, /writes.py:6/, 'only one query that reads'],
    misspells: [
      `context.fetchdf("SELECT nope FROM sources.${s}.exact")`,
      /misspells.py:6/,
      "'nope' cannot be resolved",
    ],
    peeks: [`return context.fetchdf("SELECT n FROM ${s}.parent")`, /peeks.py:6/, 'does not depend on it'],
    misfits: ['return pd.DataFrame({"n": [1, "two"]})', /misfits.py/, 'In row 2, column n holds "two"'],
    lacks: ['return pd.DataFrame({"m": [1]})', /lacks.py/, 'declared column n'],
    audited: ['return pd.DataFrame({"n": [None]})', /audited.py/, 'not_null'],
  };
  const options =
    'kind="FULL", columns={"n": "int"}, audits=[("not_null", {"columns": [sqlglot.column("n")]})]';
  for (const [name, [body]] of Object.entries(faults)) project.write(python(name, options, body));
  const { stdout, stderr } = await project.ldk(
    'plan',
    'dev',
    '--auto-apply',
    '--keep-going',
    '--skip-tests',
    ...onDay(6),
  );
  expect(stdout).toMatch(/days +indirect.*rebuild/);
  expect(await loaded(`${s}__dev`)).toEqual(['1|20', '2|20', '3|20', '4|20']);
  for (const [name, [, place, message]] of Object.entries(faults)) {
    expect(stdout + stderr).toMatch(place);
    expect(stdout + stderr).toContain(message);
    project.remove(`models/${name}.py`);
  }
  expect(await project.lines(`SHOW TABLES FROM lakehouse.${s}__dev`)).toEqual([
    'copy',
    'days',
    'parent',
    'reader',
    'regions_eu',
    'regions_us',
  ]);
  expect(await project.lines(`SELECT count(*) FROM sources.${s}.exact`)).toEqual(['2']);
});

test('a plan that would publish a model without time that it has, for want of a signal, is refused', async () => {
  const never = `kind FULL, start '2026-03-01', signals [arrived(source := '${s}')]`;
  await arrived(0);
  project.write({
    'models/late.sql': model(`${s}.late`, never, 'SELECT 1 AS n'),
    ...parent(`(FROM ${s}.late)`),
  });
  expect(await project.fail('plan', '--auto-apply', '--skip-tests', ...onDay(6))).toMatch(
    /parent would lose 2026-03-0.*[\s\S]*signal: lakehouse.\w+.late/,
  );
  project.remove('models/late.sql');
  project.write(parent(2));
});

test('a child that dies after its first rows publishes none of them', async () => {
  project.write(days('os._exit(3)'));
  expect(await project.fail('plan', 'dev', '--auto-apply', '--skip-tests', ...onDay(6))).toMatch(
    /in the middle of its work[\s\S]*models\/days.py/,
  );
  expect(await loaded(`${s}__dev`)).toEqual(['1|20', '2|20', '3|20', '4|20']);
});
