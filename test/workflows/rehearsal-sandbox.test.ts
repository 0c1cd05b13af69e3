import { expect, test } from 'vitest';
import { openSandbox } from '../../src/workflows/rehearsal/sandbox.ts';

function sandbox() {
  const steps = [];
  const trino = { query: async (text) => void steps.push(text) };
  const noteCatalog = async (catalog) => void steps.push(`noted ${catalog}`);
  return { steps, ...openSandbox({ trino, noteCatalog, prefix: 'box_', defaultCatalog: 'lake' }) };
}

test.each([
  'SELECT * FROM shop.orders',
  'SHOW TABLES FROM shop',
  'USE lake.information_schema',
  'INSERT INTO box_shop.t SELECT * FROM shop.orders',
  'CREATE OR REPLACE VIEW "lake"."box_shop"."v" AS SELECT 1 AS n',
  "COMMENT ON COLUMN lake.box_shop.t.c IS 'text'",
  'ALTER TABLE box_shop.t RENAME TO u',
])('a sandbox sends %s as it is', async (statement) => {
  expect(await sandbox().confine(statement)).toBe(statement);
});

test.each([
  'INSERT INTO shop.orders SELECT * FROM box_shop.t',
  'DELETE FROM orders',
  'DROP VIEW IF EXISTS shop.orders',
  'DROP SCHEMA shop CASCADE',
  'CREATE SCHEMA shop',
  'CREATE TABLE bare AS SELECT 1 AS n',
  "COMMENT ON COLUMN shop.box_orders.c IS 'text'",
  'GRANT SELECT ON shop.orders TO bob',
  'ALTER TABLE box_shop.t RENAME TO shop.orders',
  'EXPLAIN ANALYZE DELETE FROM shop.orders',
  "EXECUTE IMMEDIATE 'DELETE FROM shop.orders'",
  'EXECUTE prepared',
  "CALL lake.system.rollback_to_snapshot('shop', 'orders', 1)",
])('a sandbox holds back %s', async (statement) => {
  const { confine, steps } = sandbox();
  expect(await confine(statement)).toBeUndefined();
  expect(steps).toEqual([]);
});

test('a table that is created outside is made inside, and found there from then on', async () => {
  const { confine, steps, spared } = sandbox();
  await confine('DELETE FROM shop.log');
  expect(await confine('CREATE TABLE other.raw.t (n int)')).toBe(
    'CREATE TABLE "other"."box_raw"."t" (n int)',
  );
  expect(await confine('INSERT INTO other.raw.t VALUES 1')).toBe(
    'INSERT INTO "other"."box_raw"."t" VALUES 1',
  );
  expect(await confine('SELECT t.n FROM other.raw.t')).toBe('SELECT t.n FROM "other"."box_raw"."t" AS "t"');
  expect(steps).toEqual(['noted other', 'CREATE SCHEMA IF NOT EXISTS "other"."box_raw"']);
  expect([...spared]).toEqual(['lake.shop.log']);
});
