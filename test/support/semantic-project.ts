import { rmSync } from 'node:fs';
import type { Trino } from '../../src/core/trino/trino.ts';
import { loadProject } from '../../src/project/project.ts';
import { answerQuery } from '../../src/semantic/answer.ts';
import { analyseLayer } from '../../src/semantic/build/analyse.ts';
import { buildLayer, wrappedModels } from '../../src/semantic/build/build-layer.ts';
import { compileQuery } from '../../src/semantic/compile.ts';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { parseQuery } from '../../src/semantic/query.ts';
import { loadDrafts } from '../../src/semantic/read/files.ts';
import { model } from './models.ts';
import { type Files, newProject } from './project-folder.ts';
import { defaultConfig } from './shared-cluster.ts';

// One small shop for the tests of every interface. Some of its totals:
//
//   orders.revenue 191.00   orders.count 6   lines.quantity 16   lines.count 6   customers.count 4
//
//   customers.region   orders.revenue   orders.count   lines.quantity   customers.count
//   north              30.75            2              6                1
//   south              100.00           1              NULL             1
//   west               NULL             0              NULL             1
//   NULL               60.25            3              10               1
//
//   the metric revenue by month: 2026-01 30.75, 2026-02 105.25, 2026-03 55.00, NULL NULL
//   the metric customer_total, which has no ts: 4

/** An order's id that a double cannot hold. It is `orders.largest_id`. */
export const BIG_ID = 9007199254740993n;

/** What relative dates count from: a Wednesday. */
export const NOW = Date.UTC(2026, 2, 4, 23, 30);

/** A row is the SQL of its values. */
export interface Table {
  readonly grain: string;
  readonly columns: Record<string, string>;
  readonly rows: readonly string[];
}

export const TABLES = {
  customers: {
    grain: 'customer_id',
    columns: { customer_id: 'bigint', name: 'varchar', region: 'varchar', joined_on: 'date' },
    rows: [
      "1, 'Ada', 'north', '2025-01-15'",
      "2, 'Bo', 'south', '2025-06-01'",
      "3, 'O''Neil 100%', NULL, '2025-06-30'",
      "4, 'Zoë', 'west', NULL",
    ],
  },
  orders: {
    grain: 'order_id',
    columns: {
      order_id: 'bigint',
      customer_id: 'bigint',
      status: 'varchar',
      amount: 'decimal(10,2)',
      ordered_at: 'timestamp(6)',
    },
    rows: [
      "1, 1, 'paid', 10.50, '2026-01-05 10:00:00'",
      "2, 1, 'open', 20.25, '2026-01-31 23:59:59.999999'",
      "3, 2, 'paid', 100.00, '2026-02-01 00:00:00'",
      "4, 3, NULL, 5.25, '2026-02-14 12:30:00'",
      `${BIG_ID}, 99, 'paid', 55.00, '2026-03-01 08:00:00'`,
      "6, NULL, 'open', NULL, NULL",
    ],
  },
  lines: {
    grain: '(order_id, line_no)',
    columns: { order_id: 'bigint', line_no: 'integer', product: 'varchar', units: 'integer' },
    rows: [
      "1, 1, 'tea', 1",
      "1, 2, 'tea', 2",
      "2, 1, 'cup', 3",
      '4, 1, NULL, 4',
      `${BIG_ID}, 1, 'cup', 1`,
      "77, 1, 'pot', 5",
    ],
  },
};

/** The models are views in `lakehouse.<schema>`, so that a plan builds them quickly. */
export function semanticProject(schema: string): Record<string, string> {
  return {
    ...modelFiles(schema, TABLES),
    'models/semantics/customers.yml': `kind: semantic
name: customers
depends_on: ${schema}.customers
description: Everyone who has an account.
dimensions: [name, region, joined_on]
`,
    'models/semantics/orders.yml': `kind: semantic
name: orders
depends_on: ${schema}.orders
description: One row for each order.
dimensions:
  - customer_id
  - status
  - ordered_at
  - { name: amount, public: false }
measures:
  - { name: revenue, type: sum, expression: "{orders.amount}", description: What was ordered. }
  - { name: paid_revenue, type: sum, expression: "{orders.amount}", filters: ["{orders.status} = 'paid'"] }
  - { name: average, type: avg, expression: "{orders.amount}" }
  - { name: buyers, type: count_distinct, expression: "{orders.customer_id}" }
  - { name: largest_id, type: max, expression: "{orders.order_id}" }
  - { name: units_per_order, type: number, behavior: { type: ratio, numerator: lines.quantity, denominator: count } }
segments:
  - { name: paid, expression: "{orders.status} = 'paid'" }
joins:
  - { name: customers, type: many_to_one, on: customer_id }
`,
    'models/semantics/lines.yml': `kind: semantic
name: lines
depends_on: ${schema}.lines
dimensions: [product, units]
measures:
  - { name: quantity, type: sum, expression: "{lines.units}" }
joins:
  - { name: orders, type: many_to_one, on: order_id }
`,
    'models/metrics/revenue.yml': `kind: metric
name: revenue
description: Revenue over time.
measure: orders.revenue
ts: orders.ordered_at
granularity: month
dimensions: [customers.region, orders.status]
`,
    'models/metrics/customer_total.yml': `kind: metric
name: customer_total
measure: customers.count
dimensions: [customers.region]
`,
  };
}

export function modelFiles(schema: string, tables: Record<string, Table>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(tables).map(([name, table]) => [
      `models/${name}.sql`,
      model(`${schema}.${name}`, `kind VIEW,\n  grain ${table.grain}`, rowsQuery(table)),
    ]),
  );
}

/** The shop's layer, with `files` over its own. Only with `trino` do its measures have their types. */
export function shopLayer(files: Files = {}, trino?: Trino) {
  return layerOf({ ...semanticProject('shop'), ...files }, TABLES, trino);
}

/** The layer of a project whose models have these columns. Nothing is built. */
export async function layerOf(files: Files, tables: Record<string, { columns: object }>, trino?: Trino) {
  const { root } = newProject({ 'config.yaml': defaultConfig(), ...files });
  try {
    const { config, models } = await loadProject(root);
    const drafts = loadDrafts(config);
    const wrapped = wrappedModels(drafts, models, (key) =>
      Object.entries(tables[key.split('.')[2]].columns).map(([name, type]) => ({ name, type })),
    );
    const layer = buildLayer(drafts, wrapped);
    return trino ? await analyseLayer(trino, layer, wrapped) : layer;
  } finally {
    rmSync(root, { recursive: true });
  }
}

/** Answers from rows written into the SQL itself, where the tables of `lakehouse.shop` would be. */
export function askInline(
  trino: Trino,
  layer: SemanticLayer,
  query: unknown,
  tables: Record<string, Table> = TABLES,
) {
  const compiled = compileQuery(layer, parseQuery(query), { now: NOW });
  const inline = (sql) => sql && inlineTables(sql, tables);
  return answerQuery(trino, { ...compiled, sql: inline(compiled.sql), totalSql: inline(compiled.totalSql) });
}

export function inlineTables(sql: string, tables: Record<string, Table>) {
  return sql.replace(/\blakehouse\.shop\.(\w+)/g, (_, name) => `(${rowsQuery(tables[name])})`);
}

function rowsQuery({ columns, rows }: Table) {
  const names = Object.keys(columns);
  const casts = Object.entries(columns).map(([column, type]) => `CAST(${column} AS ${type}) AS ${column}`);
  const values = (rows.length > 0 ? rows : [names.map(() => 'NULL').join(', ')]).map((row) => `(${row})`);
  const from = `FROM (VALUES\n  ${values.join(',\n  ')}\n) AS t (${names.join(', ')})`;
  return `SELECT ${casts.join(', ')}\n${from}${rows.length > 0 ? '' : ' WHERE false'}`;
}
