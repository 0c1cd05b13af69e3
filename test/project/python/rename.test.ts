import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadProject } from '../../../src/project/project.ts';
import { applyRename, planRename } from '../../../src/workflows/rename/rename.ts';
import { simulatedState } from '../../engine/simulation.ts';
import { macro, oneFolder } from './sqlmesh-project.ts';

const folderWith = oneFolder();
const CONFIG = {
  'config.yaml':
    'gateways: { local: { connection: { type: duckdb, database: db.duckdb } } }\nmodel_defaults: { dialect: duckdb, start: 2026-03-01 }',
};

test('renamed DuckDB and Python models keep their tables, and their SQL readers too', async () => {
  const { root } = folderWith({
    ...CONFIG,
    'models/prices.sql':
      'MODEL (name s.prices, kind SCD_TYPE_2_BY_COLUMN (unique_key id, columns (n)));\nSELECT id::int AS id, (n // 2)::int AS n FROM raw.feed',
    'models/top.sql': `MODEL (name s.top, kind FULL);
WITH prices AS (SELECT * FROM db.s.prices) SELECT id FROM prices QUALIFY rank() OVER (ORDER BY n) = 1`,
    'models/own.sql': 'MODEL (name s.own, kind FULL);\nSELECT prices.id FROM s.prices AS prices',
    'models/seen.py': `from sqlmesh import model
from sqlmesh.core.model.kind import ModelKindName

@model("s.seen", kind={"name": ModelKindName.INCREMENTAL_BY_UNIQUE_KEY, "unique_key": "id", "forward_only": True}, columns={"id": "int"})
def execute(context, **kwargs):
    return context.fetchdf(f"SELECT id FROM {context.resolve_table('s.prices')}")
`,
  });
  const world = simulatedState();
  world.apply(await world.plan(await loadProject(root)));
  await applyRename(await planRename(root, 'prices', 'tariffs'));
  await applyRename(await planRename(root, 'seen', 'known'));
  const { models, removed } = await world.plan(await loadProject(root));
  const actions = models.map(({ definition, placement }) => [definition.model.name.table, placement.action]);
  expect(Object.fromEntries(actions)).toEqual({ tariffs: 'keep', top: 'keep', own: 'keep', known: 'extend' });
  expect(removed).toEqual([]);
}, 120_000);

test("a DuckDB project's column is renamed, or the SQL that only SQLMesh reads is named", async () => {
  const project = folderWith({
    ...CONFIG,
    'macros/cents.py': macro('cents', 'return amount * 100', ', amount'),
    'models/a.sql': 'MODEL (name s.a, audits (own()));\nSELECT 1::int AS id, 2::int AS qty',
    'models/b.sql': 'MODEL (name s.b);\nSELECT qty::text AS label, qty FROM db.s.a',
    'models/c.sql': 'MODEL (name s.c);\nSELECT @cents(qty) AS cents FROM s.b',
    'models/d.py': `from sqlmesh import model

@model("s.d", columns={"id": "int"})
def execute(context, **kwargs):
    return f"SELECT id FROM {context.resolve_table('s.a')}"
`,
    'audits/own.sql': 'AUDIT (name own);\nSELECT * FROM @this_model WHERE qty < 0',
  });
  const { root } = project;
  await expect(planRename(root, 'a.id', 'code')).rejects.toThrow('s.d is not written in SQL');
  await expect(planRename(root, 'b.qty', 'total')).rejects.toThrow(
    /without SQLMesh.*cents.*Nothing was changed/,
  );
  await applyRename(await planRename(root, 'a.qty', 'total'));
  const read = (file) => readFileSync(join(root, file), 'utf8').split('\n')[1];
  expect(['models/a.sql', 'models/b.sql', 'audits/own.sql'].map(read)).toEqual([
    'SELECT 1::int AS id, 2::int AS total',
    'SELECT total::text AS label, total AS qty FROM db.s.a',
    'SELECT * FROM @this_model WHERE total < 0',
  ]);
}, 120_000);
