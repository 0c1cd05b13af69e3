import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { createLibrary, LIBRARY_TABLES, serveLayer } from '../support/library-tables.ts';
import { realMysql } from '../support/real-mysql.ts';
import { THOROUGH } from '../support/thorough.ts';

const folder = join(import.meta.dirname, 'semantic-sql');
const STATEMENTS = readFileSync(join(folder, 'statements.sql'), 'utf8').match(/^[^-\n].*/gm);
/** What MySQL 8.4 answers. The last test writes it, with --update. */
const ANSWERS = join(folder, 'answers.txt');

let layer: SemanticLayer;
beforeAll(async () => {
  layer = await createLibrary();
});

/** Each value as the text that the server sent. */
async function rowsOf(client, sql) {
  const [rows] = await client.query({ sql, rowsAsArray: true, typeCast: (cell) => cell.string('utf8') });
  return rows.map((row) => row.map((cell) => cell ?? 'NULL').join('|'));
}

async function answers(client, statements) {
  const parts = [];
  for (const [index, sql] of statements.entries())
    parts.push(
      [
        `-- ${STATEMENTS[index].slice(0, 80).trim()}`,
        ...(await rowsOf(client, sql).catch((error) => [String(error)])),
        '',
      ].join('\n'),
    );
  return parts.join('\n');
}

test('what BI tools write means what it does to MySQL', async () => {
  const client = await (await serveLayer(layer)).mysql2();
  expect(await answers(client, STATEMENTS)).toBe(readFileSync(ANSWERS, 'utf8'));
});

test.each([
  // Member 1 has two such loans, and a member of Bath is in both groups.
  [
    'SELECT YEAR(due) > 2025, MEASURE(members.count), COUNT(*) FROM loans CROSS JOIN members WHERE loans.id < 7 GROUP BY 1 ORDER BY 1',
    ['0|2|3', '1|2|3'],
  ],
  [
    'SELECT LEFT(town, 1), SUM(measure), MIN(YEAR(ts)), COUNT(*) FROM weekly_fees WHERE MONTH(ts) < 12 GROUP BY 1 ORDER BY 1',
    ['B|23.51|2021|4', 'Y|0.00|2023|1'],
  ],
  [
    'SELECT id, fees, `count`, paid, __joinField FROM loans WHERE id IN (1, 3)',
    ['1|4.50|1|1|NULL', '3|0.00|1|0|NULL'],
  ],
  ['SELECT town FROM loans, members WHERE late', ['Bath', 'Bath', 'York']],
  [
    "SELECT COUNT(*) FROM information_schema.columns JOIN information_schema.tables t USING (table_name) WHERE t.table_schema = DATABASE() AND extra = 'measure'",
    ['5'],
  ],
])('%s', async (sql, rows) => {
  expect(await rowsOf(await (await serveLayer(layer)).mysql2(), sql)).toEqual(rows);
});

test("functions see the connection's clock", async () => {
  const client = await (await serveLayer(layer)).mysql2();
  await client.query("SET time_zone = 'Asia/Tokyo'");
  const sql = `SELECT DATE(lent_at), DATE_FORMAT(DATE_TRUNC('month', lent_at), '%M'), MAX(lent_at), UNIX_TIMESTAMP(MIN(lent_at)),
    TIMESTAMPDIFF(HOUR, UTC_TIMESTAMP(), NOW()) FROM loans WHERE MONTH(lent_at) = 4 GROUP BY 1, 2`;
  expect(await rowsOf(client, sql)).toEqual([
    '2026-04-01|April|2026-04-01 08:30:00.000001|1774999800.000001|9',
  ]);
});

test("a rolling window follows a tool's time grain and time filter", async () => {
  const [loans, members] = layer.models;
  const window = {
    trailing: { amount: 3, unit: 'month' },
    leading: { amount: 0, unit: 'day' },
    offset: 'end',
  };
  const measures = loans.measures.map((each) => ({ ...each, formula: [{ ...each.formula[0], window }] }));
  const client = await (await serveLayer({ ...layer, models: [{ ...loans, measures }, members] })).mysql2();
  const by = (day) =>
    rowsOf(
      client,
      `SELECT DATE(DATE_SUB(due, INTERVAL ${day}(due) - 1 DAY)), MEASURE(fees) FROM loans
       WHERE due >= STR_TO_DATE('2026-03-01', '%Y-%m-%d') AND due < STR_TO_DATE('2026-03-29', '%Y-%m-%d')
       GROUP BY 1 ORDER BY 1`,
    );
  // February's 7.00 is before the filter, and within the window.
  expect(await by('DAYOFMONTH')).toEqual(['2026-03-01|9.00']);
  expect(await by('DAYOFWEEK')).toEqual([
    '2026-03-01|7.00',
    '2026-03-08|7.00',
    '2026-03-15|7.00',
    '2026-03-22|9.00',
  ]);
});

test('no expression, aggregate or subquery gets round a policy', async () => {
  const [loans, members] = layer.models;
  const filters = [{ member: 'id', operator: 'lt', values: ['3'] }];
  const policies = [{ name: 'desk', meta: {}, place: loans.place, masked: ['title'], filters }];
  const dimensions = loans.dimensions
    .filter((each) => each.public)
    .map((each) => (each.name === 'title' ? { ...each, mask: ["'***'"] } : each));
  const models = [{ ...loans, dimensions, policies }, members];
  const sql = `SELECT CONCAT(title, '!'), MAX(title), SUM(title = 'Emma'), (SELECT COUNT(*) FROM loans),
    (SELECT GROUP_CONCAT(a.title) FROM loans a JOIN members m ON a.id = m.id) FROM loans WHERE UPPER(title) <> 'EMMA' GROUP BY 1`;
  const asked = async (viewer) =>
    rowsOf(await (await serveLayer({ ...layer, models, viewer })).mysql2(), sql);
  expect(await asked('desk')).toEqual(['***!|***|0|2|***,***']);
  await expect(asked(undefined)).rejects.toThrow('names no group');
});

test.runIf(THOROUGH)('the answers are those of a real MySQL', async () => {
  const client = await realMysql();
  for (const statement of LIBRARY_TABLES) await client.query(statement);
  const plain = STATEMENTS.map((sql) =>
    sql
      .replaceAll('MEASURE(borrowers)', 'COUNT(DISTINCT member_id)')
      .replaceAll('MEASURE(members.count)', 'COUNT(DISTINCT members.id)')
      .replaceAll('MEASURE(', 'SUM(')
      .replace(/\bfees\b/g, 'fee')
      .replace(/\bpaid\b/g, 'fee > 0'),
  );
  const found = await answers(client, plain);
  expect(found).not.toContain('Error');
  await expect(found).toMatchFileSnapshot(ANSWERS);
});
