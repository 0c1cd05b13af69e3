import { model } from './models.ts';

/** Were it ever read as HTML, it would add an image and ask another origin for it. */
export const HOSTILE = '<img src="http://127.0.0.2:9/x"> & co';

/** Three days of sales from 1 March 2026, too large for a double, with a view, a metric and a rule that fails. */
export function salesProject(schema: string) {
  return {
    'models/sales.sql': model(
      `${schema}.sales`,
      `kind INCREMENTAL_BY_TIME_RANGE (time_column day), start '2026-03-01', grain day, description '${HOSTILE}'`,
      `SELECT day, shop, amount FROM (VALUES
        (DATE '2026-03-01', '${HOSTILE}', 9007199254740993),
        (DATE '2026-03-02', '${HOSTILE}', 2),
        (DATE '2026-03-03', NULL, 7)
      ) AS t (day, shop, amount)`,
    ),
    'models/shown.sql': model(`${schema}.shown`, 'kind VIEW', `SELECT day, amount FROM ${schema}.sales`),
    'models/semantics/sales.yaml': `kind: semantic
name: sales
depends_on: ${schema}.sales
dimensions: [day, shop, amount]
measures:
  - { name: total, type: sum, expression: "{sales.amount}" }
`,
    'models/metrics/takings.yaml': `kind: metric
name: takings
measure: sales.total
ts: sales.day
granularity: day
dimensions: [sales.shop]
`,
    'dq/sales.yaml': `kind: dq
name: sales_dq
depends_on: ${schema}.sales
rules:
  - row_count > 100: { name: has_many_rows }
`,
  };
}
