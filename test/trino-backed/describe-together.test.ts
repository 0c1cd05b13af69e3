import { expect, test } from 'vitest';
import { sql } from '../../src/core/sql/fragment.ts';
import { describeQuery } from '../../src/core/trino/describe.ts';
import { describeTogether } from '../../src/core/trino/describe-together.ts';
import { shopLayer } from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const PLAIN = [
  'SELECT * FROM tpch.tiny.region -- the end',
  'WITH region AS (SELECT 1.50 AS "Name", NULL AS n) SELECT *, n AS n FROM region ORDER BY 1',
  'SELECT CAST(ROW(1) AS ROW(a bigint)) AS name',
];

test.each([
  ['plain queries', [], 1],
  ['an unnamed column', ['SELECT 1'], 5],
  ["a column with the divider's name", ['SELECT 1 AS ldk_next_query'], 5],
  ['a column that only another query has', ['SELECT regionkey'], 5],
])('with %s, each gets what it would alone', async (_, more, statements) => {
  const queries = [...PLAIN, ...more].map((text) => sql`${text}`);
  const outcomes = (describe) =>
    Promise.all(queries.map((query) => describe(query).catch(({ message }) => message)));
  let sent = 0;
  const counted = sharedTrino().withSession({ onEnded: () => sent++ });
  expect(await outcomes(describeTogether(counted, 2))).toEqual(
    await outcomes((query) => describeQuery(sharedTrino(), query)),
  );
  expect(sent).toBe(statements);
});

test("a semantic layer's models are checked in one statement", async () => {
  let sent = 0;
  const { models } = await shopLayer({}, sharedTrino().withSession({ onEnded: () => sent++ }));
  expect(models.length).toBeGreaterThan(1);
  expect(sent).toBe(1);
});
