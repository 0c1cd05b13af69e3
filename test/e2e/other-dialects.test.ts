import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { model, onDay, withModelCommands } from '../support/models.ts';
import { projectAt } from '../support/project-folder.ts';
import { uniqueName, useProject } from '../support/shared-cluster.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';

beforeAll(activateSqlmesh);

const macros = (label) => `import os
from datetime import datetime
from sqlmesh import macro

TOKEN = os.environ["SHOP_TOKEN"][::-1]

# Neither of these reads the clock when the module is imported.
SQL = "SELECT now()"

@macro()
def later(evaluator):
    return datetime.now().year

@macro()
def weekday(evaluator):
    print("not for the protocol")
    return f"'${label} {evaluator.locals['start_date'].strftime('%a')} {len(TOKEN)}'"
`;

test('a DuckDB project with Python macros is planned, audited, run from state and rolled back', async () => {
  const s = uniqueName('duck');
  const totals = (select) =>
    model(
      `${s}.totals`,
      'kind FULL, audits (small(most := 9), not_null(columns := (half)))',
      `SELECT\n  ${select} AS half FROM shop.${s}.days`,
    );
  const project = withModelCommands(
    useProject({
      '.env': 'SHOP_TOKEN=hunter2-token',
      'config.yaml': `gateways:
  local:
    connection: { type: duckdb, database: shop.duckdb }
    state_connection: { type: duckdb, database: .state/${s}.db }
model_defaults: { dialect: duckdb, start: 2026-03-01 }
before_all: ["SELECT 7 // 2"]
`,
      'macros/days.py': macros('on'),
      'seeds/sales.csv': 'id,day\n1,2026-03-01\n2,2026-03-02\n3,2026-03-03\n',
      'models/sales.sql': model(
        `${s}.sales`,
        "kind SEED (path '../seeds/sales.csv'), columns (id INT4, day DATE)",
      ),
      'models/days.sql': model(
        `${s}.days`,
        'kind INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 1)',
        `SELECT *, @weekday() AS label FROM ${s}.sales WHERE day BETWEEN @start_date AND @end_date
         QUALIFY row_number() OVER (PARTITION BY id) = 1`,
      ),
      'models/totals.sql': totals('sum(id) / 2'),
      'models/rough.sql': model(`${s}.rough`, 'kind EMBEDDED', `SELECT id // 2 AS n FROM ${s}.sales`),
      'audits/small.sql': 'AUDIT (name small); FROM @this_model WHERE half ** 1 > @most',
      'tests/test_totals.yaml': `test_totals:
  model: shop.${s}.totals
  inputs: { '"shop"."${s}"."days"': { columns: { id: INT8 }, rows: [{ id: 2 }, { id: 3 }] } }
  outputs: { query: { query: "SELECT 5 / 2 AS half" } }
test_days:
  model: ${s}.days
  vars: { start: 2026-03-06, end: 2026-03-06 }
  inputs: { ${s}.sales: [{ id: 1, day: 2026-03-06 }, { id: 2, day: 2026-03-07 }] }
  outputs: { query: [{ id: 1, day: 2026-03-06, label: on Fri 13 }] }
`,
    }),
  );
  const days = () => project.lines(`SELECT id, label FROM lakehouse.${s}.days`);
  const half = () => project.lines(`SELECT half FROM lakehouse.${s}.totals`);

  const { stderr } = await project.succeed('plan', '--auto-apply', ...onDay(3));
  expect(stderr).toMatch(/models\/rough.sql:\d: On Trino, a \/\/ b is rounded.*ldk check/);
  expect(await days()).toEqual(['1|on Sun 13', '2|on Mon 13']);
  expect(await half()).toEqual(['1.5']);

  const { stdout } = await project.ldk('check');
  expect(stdout).toMatch(/pass +window-filter/);
  expect(stdout).toMatch(/warn +translated-values.*\n.*models\/rough.sql:\d\n.*Write trunc/);

  const withoutPython = withModelCommands(projectAt(project.root, { PYTHONHOME: '/nowhere' }));
  expect(await withoutPython.apply(...onDay(3))).toEqual({});
  expect(await withoutPython.fail('render', `${s}.days`)).toContain('Python exited');

  project.write({ 'macros/days.py': macros('edited') });
  await project.succeed('run', ...onDay(4));
  expect(await days()).toContain('3|on Tue 13');
  project.write({
    'macros/days.py': macros('on'),
    'models/totals.sql': totals('sum(id) * 100'),
    'models/wrong.sql': model(`${s}.wrong`, 'kind FULL', 'SELECT\n  no_such(7 // 2) AS n'),
  });
  const failed = await project.ldk('plan', '--auto-apply', '--keep-going', '--skip-tests', ...onDay(4));
  expect(failed.exitCode).toBe(1);
  expect(failed.stdout + failed.stderr).toContain('small');
  expect(failed.stdout + failed.stderr).toMatch(
    /models\/wrong.sql:5.*\.wrong, as translated for Trino: NO_SUCH\(CAST/s,
  );
  expect(await half()).toEqual(['3']);

  project.remove('models/wrong.sql');
  project.write({ 'models/totals.sql': totals('max(id) / 2') });
  await project.apply('--skip-tests', ...onDay(4));
  expect(await half()).toEqual(['1.5']);
  await project.succeed('rollback', '--yes', ...onDay(4));
  expect(await half()).toEqual(['3']);

  const state = readFileSync(join(project.root, `.state/${s}.db`), 'latin1');
  expect(state).not.toMatch(/hunter2|2retnuh/);
  expect(
    readdirSync(project.root, { recursive: true }).filter((name) =>
      /pycache|shop\.duckdb|\.cache|logs$/.test(name),
    ),
  ).toEqual([]);
});
