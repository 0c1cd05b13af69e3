import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { beforeAll, expect, test } from 'vitest';
import { model, onDay, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';
import { activateSqlmesh } from '../support/sqlmesh.ts';

beforeAll(activateSqlmesh);

test('what public DuckDB projects hold is built, or refused by name', async () => {
  const s = uniqueName('adopted');
  const file = (name, text, header = 'kind VIEW') => ({
    [`models/${name}.sql`]: model(`${s}.${name}`, header, text),
  });
  const project = await useModels(s, {
    'config.yaml': `gateways: { local: { connection: { type: duckdb, database: shop.db } } }
model_defaults: { dialect: duckdb }
before_all:
  - CREATE OR REPLACE VIEW sources.${s}.rates AS SELECT 0 AS id, 2 AS rate\n`,
    'seeds/saved.csv': ',name\n0,a\n',
    ...file('saved', '', "kind SEED (path '../seeds/saved.csv')"),
    'audits/among.sql':
      'AUDIT (name among); SELECT count(*) AS n FROM @this_model WHERE @column NOT IN @allowed HAVING n > 0',
    ...file(
      'joined',
      `CREATE TABLE IF NOT EXISTS sources.${s}.notes (id INT, seen TIMESTAMPTZ);
SELECT name, rate, big, seen FROM ${s}.saved JOIN sources.${s}.rates ON "unnamed: 0" = rates.id
CROSS JOIN ${s}_raw.totals LEFT JOIN sources.${s}.notes ON notes.id = rates.id`,
      "kind FULL, audits (among(column := name, allowed := ['a', 'b']))",
    ),
    ...file('grown', `SELECT count(*)::INT + 1 AS n FROM ${s}.grown`, 'kind FULL, columns (n INT)'),
    'tests/test_grown.yaml': `first:\n  model: ${s}.grown\n  outputs: { query: [{ n: 1 }] }\n`,
    'macros/own.py': `from sqlmesh import macro

@macro()
def note_width(evaluator, model):
    width = len(evaluator.columns_to_types(model)) if evaluator.runtime_stage != "loading" else 0
    return f"CREATE OR REPLACE TABLE ${s}_width AS SELECT {width} AS n"
`,
    ...file(
      'spelled',
      `INSTALL httpfs; CREATE SCHEMA IF NOT EXISTS ${s}_more;
SELECT i % 2 AS odd, string_agg(i::TEXT, '+') AS terms, sum(i)::HUGEINT AS total, max(sha1(name)) AS hash,
  max(date_part('month', coalesce(try_strptime(name, '%Y'), try_strptime('01/03/2026', '%d/%m/%Y')))) AS month FROM range(4) AS r (i), ${s}.saved GROUP BY ALL;
CREATE INDEX i ON ${s}.spelled (odd); @note_width(${s}.spelled);`,
      "kind FULL, session_properties (threads = 1), physical_properties (compression = 'zstd')",
    ),
    ...file('managed', `SELECT name || "unnamed: 0" || 'x' AS label FROM ${s}.saved`, 'kind MANAGED'),
    ...file('called', "SELECT a FROM read_csv('seeds/saved.csv', header = true)"),
    ...file('quoted', "SELECT a FROM 'data/*.parquet'"),
  });
  const database = await DuckDBInstance.create(join(project.root, 'shop.db'));
  const connection = await database.connect();
  await connection.run(
    `CREATE SCHEMA ${s}_raw; CREATE TABLE ${s}_raw.Totals AS SELECT (2::HUGEINT << 70) + 1 AS big`,
  );
  connection.closeSync();
  database.closeSync();

  const { stdout } = await project.ldk('plan', '--auto-apply', '--keep-going', '--json');
  expect(JSON.parse(stdout).unbuilt.map(({ place, reason }) => [place.file, reason])).toEqual([
    ['models/called.sql', expect.stringContaining('read_csv reads a file')],
    ['models/quoted.sql', expect.stringContaining("'data/*.parquet' reads a file")],
  ]);
  expect(await project.lines(`SELECT * FROM lakehouse.${s}.joined`)).toEqual([`a|2|${2n ** 71n + 1n}|null`]);
  expect(await project.lines(`SELECT * FROM lakehouse.${s}.managed`)).toEqual(['a0x']);
  const hash = createHash('sha1').update('a').digest('hex');
  expect(await project.lines(`SELECT * FROM lakehouse.${s}.spelled`)).toEqual([
    `0|0+2|2|${hash}|3`,
    `1|1+3|4|${hash}|3`,
  ]);
  expect(await project.lines(`SELECT * FROM lakehouse.main.${s}_width`)).toEqual(['5']);
});

test('a long backfill leaves out its empty batches, and still audits one', async () => {
  const s = uniqueName('sparse');
  const days = (header) => ({
    'models/days.sql': model(
      `${s}.days`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column day, batch_size 1), start '2025-12-01'${header}`,
      // A wider window would find neither row.
      `SELECT day FROM (VALUES DATE '2026-01-20', DATE '2026-03-01') AS t (day) WHERE day = @start_date AND day = @end_date`,
    ),
  });
  const project = await useModels(s, days(', audits (number_of_rows(threshold := 0))'));
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('number_of_rows');

  project.write(days(''));
  const { stderr } = await project.succeed('plan', '--auto-apply', '--verbose', ...onDay(2));
  expect(await project.lines(`SELECT * FROM lakehouse.${s}.days`)).toEqual(['2026-01-20', '2026-03-01']);
  expect(stderr.match(/MERGE INTO/g).length).toBeLessThan(5);
  expect((await project.succeed('plan', ...onDay(2))).stdout).toContain('No changes');
});
