/**
 * Valid Trino queries, each with the tables of tpch.tiny that it names, in order.
 * Each gives the same rows on every run, and needs every table that it names.
 */
export const HARD_QUERIES: readonly (readonly [query: string, tables: string])[] = [
  [
    `WITH region AS (SELECT regionkey k FROM tiny.region WHERE name <> 'FROM tiny.part'),
          nation (k, n) AS (SELECT regionkey, count(*) FROM tiny.nation GROUP BY 1)
     SELECT * FROM region JOIN nation USING (k) -- JOIN tiny.orders`,
    'region nation',
  ],
  [
    `WITH RECURSIVE up (k) AS (SELECT min(suppkey) FROM tiny.supplier UNION ALL SELECT k + 1 FROM up WHERE k < 3)
     SELECT (WITH inner_up AS (TABLE up) SELECT max(k) FROM inner_up), (SELECT count(*) FROM tiny.part)`,
    'supplier part',
  ],
  [
    `SELECT extract(YEAR FROM DATE '2020-01-01'), substring(n.name FROM 1 FOR 2), trim(BOTH 'A' FROM n.name),
            n.regionkey IS DISTINCT FROM r.regionkey, n.name IS NOT DISTINCT FROM r.name
     FROM tiny.nation n, tiny.region r WHERE n.nationkey = r.regionkey`,
    'nation region',
  ],
  [
    `SELECT nation.name, tiny.region.name, tpch.tiny.supplier.suppkey
     FROM ((tiny.nation JOIN tiny.region ON nation.regionkey = tiny.region.regionkey)
           LEFT JOIN tpch.tiny.supplier TABLESAMPLE BERNOULLI (100) ON supplier.nationkey = nation.nationkey)`,
    'nation region supplier',
  ],
  [
    `SELECT tiny.region.*, word FROM tiny.region CROSS JOIN UNNEST(split(name, ' ')) WITH ORDINALITY AS w (word, i),
     LATERAL (SELECT count(*) c FROM tiny.nation WHERE nation.regionkey = tiny.region.regionkey) counted
     WHERE c > 0`,
    'region nation',
  ],
  [
    `SELECT tiny.nation.name FROM tiny.nation
     WHERE EXISTS (SELECT 1 FROM tiny.region nation WHERE nation.regionkey = tiny.nation.nationkey)`,
    'nation region',
  ],
  [
    `(TABLE tiny.region) UNION ALL (SELECT nationkey, name, comment FROM "tpch" . "TINY"/* . */.Nation)
     EXCEPT VALUES (0, 'a', 'b'), (1, 'c', 'd') ORDER BY 1, 2`,
    'region nation',
  ],
  [
    `SELECT * FROM TABLE(exclude_columns(input => TABLE(tiny.nation), columns => DESCRIPTOR(comment, name)))
     JOIN TABLE(exclude_columns(TABLE(SELECT * FROM tiny.region), DESCRIPTOR(comment))) USING (regionkey)`,
    'nation region',
  ],
  [
    `SELECT regionkey, sum(nationkey) OVER a, rank() OVER b FROM tiny.nation
     WINDOW a AS (PARTITION BY regionkey), b AS (a ORDER BY name) ORDER BY regionkey, nation.name`,
    'nation',
  ],
  [
    'SELECT window.name FROM tiny.region window, tiny.nation limit WHERE limit.nationkey = 1',
    'region nation',
  ],
  [
    'SELECT count(*) FROM (SELECT region.name FROM tiny.region LIMIT 2), (TABLE tiny.nation OFFSET 1)',
    'region nation',
  ],
  ['SELECT count(*) FROM (SELECT region.name FROM tiny.region FETCH FIRST 2 ROWS ONLY)', 'region'],
  [
    `SELECT * FROM tiny.nation MATCH_RECOGNIZE (PARTITION BY regionkey ORDER BY nationkey
     MEASURES last(b.name) AS name PATTERN (a b{1,}) DEFINE b AS b.name > prev(b.name), a AS TRUE)`,
    'nation',
  ],
  [
    `SELECT CASE WHEN regionkey IN (SELECT nationkey FROM tiny.customer) THEN ARRAY[(SELECT max(size) FROM tiny.part)][1] END,
            transform(ARRAY[1, 2], x -> x * regionkey), CAST(ROW(1, 'a') AS ROW(text int, string varchar)).text
     FROM tiny.region GROUP BY GROUPING SETS ((regionkey), ()), regionkey`,
    'customer part region',
  ],
  [
    `WITH FUNCTION len(n bigint) RETURNS bigint BEGIN IF n > 1 THEN RETURN CASE n WHEN 2 THEN 0 ELSE n END; END IF; RETURN -1; END
     SELECT len(regionkey) FROM tiny.region`,
    'region',
  ],
  [
    `SELECT qualify.len ilike, 'it''s @region; {{ x }}::int' "@x", interval - 7 day, INTERVAL '1-2' YEAR TO MONTH,
            U&'\\0041', X'00', 1_000 + .5e1, DATE '2020-01-01' + INTERVAL -'1' DAY, 2 * replace
     FROM (SELECT regionkey, 9, 1 FROM tiny.region) qualify (len, interval, replace)`,
    'region',
  ],
];
