import { beforeAll, expect, test } from 'vitest';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { compiled } from '../semantic/sql/compiled.ts';
import { askInline, inlineTables, semanticProject, shopLayer, TABLES } from '../support/semantic-project.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const [CUSTOMERS, ORDERS] = ['customers', 'orders'].map((name) => `models/semantics/${name}.yml`);
const filesWith = (proxies = '', more = '') => ({
  [CUSTOMERS]: `models:
  shop.customers:
    dimensions:
      proxies:
        - { name: spent, measure: orders.revenue }
        - { name: orders_made, measure: orders.count }
        - { name: units, measure: lines.quantity }
        - { name: last_order, measure: orders.latest }
        ${proxies}
    measures: { top_spend: { type: max, expression: "{customers.spent}" } }
    segments: { regular: { expression: "{orders_made} > 1" } }
    ${more}
`,
  [ORDERS]: `${semanticProject('shop')
    [ORDERS].replace('{ name: amount, public: false }', '{ name: amount, mask_expression: "1" }')
    .replace('measures:', 'measures:\n  - { name: latest, type: max, expression: ordered_at }')}policies:
  - { group: staff }
  - { group: guest, mask: [amount], filter: [{ member: status, operator: equals, values: [paid] }] }
`,
});

let layer: SemanticLayer;
beforeAll(async () => {
  layer = await shopLayer(filesWith(), sharedTrino());
});
const ask = async (query, viewer = 'staff') =>
  (await askInline(sharedTrino(), { ...layer, viewer }, query)).rows.map((row) => row.map(String).join('|'));
const EACH = {
  dimensions: ['customers.name', 'customers.spent', 'customers.orders_made', 'customers.units'],
};

test.concurrent("a proxy is its measure's value for each row, through any number of joins", async () => {
  expect(await ask(EACH)).toEqual([
    'Ada|30.75|2|6',
    'Bo|100.00|1|null',
    "O'Neil 100%|5.25|1|4",
    'Zoë|null|0|null',
  ]);
});

test.concurrent("it groups another model's measure, and no filter of the query changes it", async () => {
  const query = {
    measures: ['orders.revenue'],
    dimensions: ['customers.orders_made'],
    segments: ['orders.paid'],
  };
  expect(await ask(query)).toEqual(['1|100.00', 'null|55.00', '2|10.50']);
});

test.concurrent('filters, segments, measures and periods take it as a column', async () => {
  const query = {
    measures: ['customers.top_spend'],
    dimensions: ['customers.last_order.month'],
    segments: ['customers.regular'],
    filters: [{ member: 'customers.spent', operator: 'gt', values: [30.7] }],
    timezone: 'Asia/Tokyo',
  };
  expect(await ask(query)).toEqual(['2026-02-01 00:00:00.000000|30.75']);
});

test.concurrent('semantic SQL computes with it', async () => {
  const text =
    'SELECT orders_made > 0, SUM(spent) / 2, COUNT(*) FROM customers WHERE IFNULL(units, 0) < 5 GROUP BY 1';
  const { rows } = await sharedTrino().query(
    inlineTables(compiled(text, { ...layer, viewer: 'staff' }).sql, TABLES),
  );
  expect(rows).toEqual([
    [true, '52.625000', 2n],
    [false, null, 1n],
  ]);
});

test.concurrent("it follows the policies of its measure's model", async () => {
  expect((await ask(EACH, 'guest')).slice(0, 3)).toEqual([
    'Ada|1.00|1|3',
    'Bo|1.00|1|null',
    "O'Neil 100%|null|0|null",
  ]);
  await expect(ask({ dimensions: ['customers.spent'] }, 'nobody')).rejects.toThrow('has no rule');
});

test.each([
  ['- { name: region, measure: orders.count }', '', 'has the name of a column'],
  ['- { name: x, measure: orders.revenu }', '', 'There is no measure orders.revenu'],
  [
    '- { name: x, measure: orders.count }',
    'policies: [{ group: a, filter: [{ member: regular, operator: set }] }]',
    'reads the proxy',
  ],
])('the proxy %s is refused', async (proxy, more, message) => {
  await expect(shopLayer(filesWith(proxy, more))).rejects.toThrow(message);
});

test('a proxy that leads back to itself is refused', async () => {
  const files = filesWith();
  files[CUSTOMERS] = files[CUSTOMERS].replace('orders.revenue', 'customers.top_spend');
  await expect(shopLayer(files)).rejects.toThrow('customers.spent → customers.spent');
});
