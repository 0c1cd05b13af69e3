import { expect, test } from 'vitest';
import { addsNoRows } from '../../src/engine/apply/small-queries.ts';
import { loadProject } from '../../src/project/project.ts';
import { scratchProject } from '../support/scratch-project.ts';

test.each([
  [true, 'SELECT a, sum(b) AS b FROM s.t WHERE a IN (1, 2) GROUP BY a, c ORDER BY a, b -- no UNNEST'],
  [true, 'WITH w AS (SELECT a, b FROM s.t) SELECT a FROM (SELECT a, b FROM w) UNION ALL SELECT a FROM s.u'],
  [true, 'SELECT a IS DISTINCT FROM b AS x, extract(day FROM c) AS y FROM s.t'],
  [false, 'SELECT x.a FROM s.t AS x, s.t AS y'],
  [false, 'SELECT x.a FROM s.t AS x JOIN s.t AS y ON x.a < y.a'],
  [false, 'WITH w AS (SELECT country FROM (s.t JOIN s.u USING (country))) SELECT country FROM w'],
  [false, 'SELECT (SELECT count(*) FROM s.t AS y WHERE y.a < x.a) AS n FROM s.t AS x'],
  [false, 'SELECT a FROM s.t UNION ALL SELECT a FROM UNNEST(sequence(1, 9999)) AS u (a)'],
  [false, 'SELECT a FROM s.t GROUP BY CUBE (a, b, c)'],
  [false, "JINJA_QUERY_BEGIN; SELECT a FROM s.t {{ var('more') }}; JINJA_END;"],
])('addsNoRows is %s for %s', async (expected, query) => {
  const { root } = scratchProject({
    'config.yaml': 'variables: { more: CROSS JOIN s.u }',
    'models/m.sql': `MODEL (name s.m, kind FULL); ${query}`,
  });
  const { models, config } = await loadProject(root);
  expect(addsNoRows(models[0], config)).toBe(expected);
});
