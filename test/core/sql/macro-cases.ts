/** What the cases read. Its columns come through a CTE, as they mostly do. */
export const PARENTS = {
  t: "WITH v AS (SELECT * FROM (VALUES (1, 10, 'x'), (1, 20, 'y'), (2, 30, 'x')) AS r (a, b, c)) SELECT * FROM v",
  u: "SELECT 'z' AS c, 1 AS a, 7 AS d",
};

/** A model's query, and the SQL that it stands for. */
export const MACRO_CASES: readonly (readonly [string, string])[] = [
  ['SELECT * EXCEPT (B) FROM s.t', 'SELECT a, c FROM s.t'],
  ['SELECT * EXCLUDE (a) REPLACE (b + 1 AS b), 1 AS e FROM s.t', 'SELECT b + 1 AS b, c, 1 AS e FROM s.t'],
  [
    'SELECT t.* EXCEPT (b), o.* EXCEPT (a, c) FROM s.t LEFT JOIN s.u AS o ON t.a = o.a',
    'SELECT s.t.a, s.t.c, o.d FROM s.t LEFT JOIN s.u AS o ON t.a = o.a',
  ],
  [
    'SELECT * EXCEPT (c) FROM s.t x JOIN s.u y USING (a)',
    'SELECT a, x.b, y.d FROM s.t x JOIN s.u y USING (a)',
  ],
  [
    'WITH p AS (SELECT * EXCEPT (a) FROM s.t), q (m, n) AS (SELECT * FROM p) SELECT * EXCEPT (m) FROM q',
    'WITH p AS (SELECT b, c FROM s.t), q (m, n) AS (SELECT * FROM p) SELECT n FROM q',
  ],
  [
    'SELECT * EXCEPT (b, c) FROM (SELECT * REPLACE (a * 2 AS a) FROM s.t) EXCEPT (SELECT a FROM s.u)',
    'SELECT a FROM (SELECT a * 2 AS a, b, c FROM s.t) EXCEPT (SELECT a FROM s.u)',
  ],
  [
    'SELECT * EXCEPT (c, d) FROM s.u AS u CROSS JOIN UNNEST(ARRAY[5]) AS e (f)',
    'SELECT u.a, e.f FROM s.u AS u CROSS JOIN UNNEST(ARRAY[5]) AS e (f)',
  ],
  [
    "SELECT @STAR(s.t, x, exclude := [b], prefix := 'p_') FROM s.t AS x",
    'SELECT "x"."a" AS "p_a", "x"."c" AS "p_c" FROM s.t AS x',
  ],
  ["@UNION('all', s.t, s.u)", 'SELECT "a", "c" FROM s.t UNION ALL SELECT "a", "c" FROM s.u'],
  ["@UNION(1 > 2, 'distinct', s.t, s.u)", 'SELECT "a", "c" FROM s.t'],
  [
    "SELECT a, @PIVOT(c, ['x'], agg := 'max', suffix := '_b', then_value := b) FROM s.t GROUP BY a",
    `SELECT a, max(CASE WHEN c = 'x' THEN b ELSE 0 END) AS "x_b" FROM s.t GROUP BY a`,
  ],
  [
    "@DEDUPLICATE(s.t, [a], ['b desc'])",
    'SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY b desc) AS _w FROM s.t) AS _t WHERE _w = 1',
  ],
  [
    "@DATE_SPINE('week', '2024-01-31', '2024-02-14')",
    "SELECT date_week FROM UNNEST(SEQUENCE(CAST('2024-01-31' AS DATE), CAST('2024-02-14' AS DATE), INTERVAL '7' DAY)) AS _exploded(date_week)",
  ],
  [
    "SELECT @HAVERSINE_DISTANCE(a, b, 3, 4, 'km') AS km FROM s.t",
    'SELECT 12749.19148 * ASIN(SQRT(POWER(SIN(RADIANS(CAST((3) - (a) AS DOUBLE) / 2)), 2) + COS(RADIANS(a)) * COS(RADIANS(3)) * POWER(SIN(RADIANS(CAST((4) - (b) AS DOUBLE) / 2)), 2))) AS km FROM s.t',
  ],
  ['SELECT @REDUCE([a, b, 3], (x, y) -> x - y * 2) AS r FROM s.t', 'SELECT a - b * 2 - 3 * 2 AS r FROM s.t'],
  ["SELECT @SQL('a + @n') AS r FROM s.t", 'SELECT a + 2 AS r FROM s.t'],
  ["SELECT @RESOLVE_TEMPLATE('x/@{schema_name}') AS r", "SELECT 'x/s' AS r"],
  ['@WITH(true) p AS (SELECT 1 AS a) SELECT a FROM p', 'WITH p AS (SELECT 1 AS a) SELECT a FROM p'],
  ['@WITH(false) p (a) AS (SELECT 1), q AS (SELECT 2) SELECT a FROM s.u', 'SELECT a FROM s.u'],
  [
    'SELECT b FROM s.t LEFT OUTER @JOIN(false) s.u AS v ON t.a = v.a LEFT @JOIN(true) s.u ON t.a = u.a WHERE d = 7',
    'SELECT b FROM s.t LEFT JOIN s.u ON t.a = u.a WHERE d = 7',
  ],
];
