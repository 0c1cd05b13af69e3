import { expect, test } from 'vitest';
import { loadProject } from '../../src/project/project.ts';
import { structureWarnings, wholeNumberDivisions } from '../../src/semantic/build/warnings.ts';
import { layerChanges } from '../../src/semantic/changes.ts';
import { printExpression } from '../../src/semantic/formulas.ts';
import { listModels } from '../../src/semantic/members.ts';
import { newProject } from '../support/project-folder.ts';
import { semanticProject, shopLayer } from '../support/semantic-project.ts';

const FILES = semanticProject('shop');
const ORDERS = 'models/semantics/orders.yml';
const LINES = 'models/semantics/lines.yml';
const CUSTOMERS = 'models/semantics/customers.yml';
const REVENUE = 'models/metrics/revenue.yml';

function edited(file, from, to) {
  expect(FILES[file]).toContain(from);
  return { [file]: FILES[file].replace(from, to) };
}

const SUM = 'type: sum, expression: "{lines.units}"';
const number = (expression) => `type: number, expression: "${expression}"`;

test.each([
  [LINES, 'kind: semantic', 'kind: semantics', 1, /must be one of semantic, metric, dq/],
  [LINES, 'measures:', 'mesures:', 5, /Unknown key mesures.*Did you mean measures/],
  [LINES, 'shop.lines', 'shop.line', 3, /not a model.*Did you mean lakehouse.shop.lines/],
  [LINES, 'shop.lines', '[shop.lines, shop.orders]', 3, /wraps one model/],
  [LINES, 'name: lines', 'name: 2lines', 2, /not start with a digit/],
  [LINES, '[product, units]', '[prodcut, units]', 4, /no column prodcut.*Did you mean product/],
  [LINES, '[product, units]', '[{ name: product, expression: x }]', 4, /Unknown key/],
  [
    LINES,
    '[product, units]',
    '[{ name: units, granularities: [{ name: a, interval: 2 days }] }]',
    4,
    /cannot have granularities/,
  ],
  [LINES, 'name: quantity', 'name: units', 6, /name units is already taken/],
  [LINES, 'name: quantity', 'name: count', 6, /count is reserved/],
  [LINES, SUM, 'type: sum', 6, /has no expression/],
  [LINES, SUM, 'type: total, expression: units', 6, /must be one of count/],
  [LINES, '{lines.units}', '{line.units}', 6, /no semantic model line.*Did you mean lines/],
  [LINES, '{lines.units}', '{lines.units', 6, /not a reference/],
  [LINES, '{lines.units}', '{orders.revenue}', 6, /is a measure, and this SQL is about one row/],
  [LINES, '{lines.units}', 'SUM(units)', 6, /SUM\(…\) works on many rows/],
  [LINES, '{lines.units}', 'units * @rate', 6, /cannot hold a macro/],
  [LINES, '{lines.units}', '(SELECT 1)', 6, /cannot hold a subquery/],
  [LINES, SUM, number('{lines.units}'), 6, /outside any aggregate/],
  [LINES, SUM, number('{orders.revenu}'), 6, /no measure revenu.*Did you mean revenue/],
  [LINES, SUM, number('1'), 6, /aggregates nothing/],
  [
    LINES,
    SUM,
    number('{orders.units_per_order}'),
    6,
    /circle: lines.quantity → orders.units_per_order → lines.quantity/,
  ],
  [LINES, SUM, `${number('sum(units)')}, filters: [units > 1]`, 6, /takes no filters/],
  [LINES, 'on: order_id', 'on: order_id, expression: x', 8, /not both/],
  [LINES, 'on: order_id', 'on: [[a, b, c]]', 8, /not a join condition/],
  [LINES, 'on: order_id', 'expression: "{lines.units} = 1"', 8, /must read lines and orders/],
  [LINES, 'name: orders', 'name: lines', 8, /joined to itself/],
  [ORDERS, 'avg, expression: "{orders.amount}"', 'avg, expression: "{lines.units}"', 13, /may have several/],
  [
    ORDERS,
    'paid, expression: "{orders.status}',
    'paid, expression: "{customers.name}',
    18,
    /only its own model/,
  ],
  [
    ORDERS,
    '- ordered_at',
    '- { name: ordered_at, granularities: [{ name: a, interval: 1 month 1 day }] }',
    8,
    /positive interval/,
  ],
  [
    ORDERS,
    '- ordered_at',
    '- { name: ordered_at, granularities: [{ name: a, interval: often }] }',
    8,
    /not a length of time/,
  ],
  [REVENUE, 'name: revenue', 'name: Orders', 2, /already taken at models\/semantics\/orders.yml:2/],
  [REVENUE, 'orders.revenue', 'revenue', 4, /no measure revenue.*model\.name/],
  [REVENUE, 'orders.ordered_at', 'orders.status', 5, /varchar, which is not a time/],
  [REVENUE, 'ts:', 'time:', 5, /Unknown key time/],
  [REVENUE, 'month', 'monthly', 6, /not a granularity.*Did you mean month/],
  [REVENUE, 'orders.status', '{ name: ts, ref: orders.status }', 7, /cannot be called ts/],
  [REVENUE, 'orders.status]', 'lines.product]\njoin_path: directed', 7, /only as declared/],
])('%s with %s → %s is refused at its line', async (file, from, to, line, message) => {
  const error = await shopLayer(edited(file, from, to)).catch((thrown) => thrown);
  expect(`${error.message} ${error.fix}`).toMatch(message);
  expect(error.place).toMatchObject({ file, line });
});

test.each([
  [',\n  grain (order_id, line_no)', '', /has no grain/],
  ['(order_id, line_no)', '(order_id, line)', /grain of lakehouse.shop.lines names line/],
  ['kind VIEW', 'kind EMBEDDED', /is EMBEDDED/],
])('a model with %s → %s cannot be wrapped', (from, to, message) =>
  expect(shopLayer(edited('models/lines.sql', from, to))).rejects.toThrow(message),
);

test('the older spelling, and files as people save them, give the same layer', async () => {
  const older = await shopLayer({
    [LINES]: '# moved\n',
    [REVENUE]: '',
    [CUSTOMERS]: `\uFEFF---\n${FILES[CUSTOMERS].replace('semantic', 'Semantic').replace('depends_on: shop', 'dependsOn: LAKEHOUSE.Shop').replaceAll('\n', '\r\n')}`,
    'semantics/all.YAML': `semantic_models:
  shop.lines:
    measures:
      quantity: { type: SUM, expression: "{ LINES.Units } -- per line" }
    joins:
      orders: { type: many_to_one, expression: "{lines.order_id} = orders.order_id" }
metrics:
  revenue:
    description: Revenue over time.
    measure: orders.revenue
    time: orders.ordered_at
    default_granularity: MONTH
    slices: { region: customers.region, status: orders.status }
`,
  });
  expect(layerChanges(await shopLayer(), older)).toEqual([]);
});

test.each([
  ['{ excludes: [units] }', ['order_id', 'line_no', 'product']],
  [
    '{ includes: [units, product], enhancements: [{ name: product, public: false }] }',
    ['order_id', 'line_no', 'units'],
  ],
])('the older dimensions %s', async (selection, names) => {
  const layer = await shopLayer(edited(LINES, '[product, units]', selection));
  const { members } = listModels(layer).find(({ name }) => name === 'lines');
  expect(members.filter(({ role }) => role === 'dimension').map(({ name }) => name)).toEqual(names);
});

test.each([
  [
    '[order_id, [units, amount]]',
    'lines.order_id = orders.order_id AND lines.units = orders.amount',
    ['order_id', 'amount'],
  ],
  [
    '{ or: [order_id, [units, amount]] }',
    'lines.order_id = orders.order_id OR lines.units = orders.amount',
    undefined,
  ],
  [
    '[order_id, { or: [[line_no, amount], [units, amount]] }]',
    'lines.order_id = orders.order_id AND (lines.line_no = orders.amount OR lines.units = orders.amount)',
    undefined,
  ],
])('on: %s', async (on, sql, keys) => {
  const { models } = await shopLayer(edited(LINES, 'on: order_id', `on: ${on}`));
  const [join] = models.find(({ name }) => name === 'lines').joins;
  expect([printExpression(join.condition), join.keys?.target]).toEqual([sql, keys]);
});

test('a change names what differs, and a moved line is none', async () => {
  const before = await shopLayer();
  expect(layerChanges(before, await shopLayer({ [ORDERS]: `# A comment\n${FILES[ORDERS]}` }))).toEqual([]);
  const after = await shopLayer({
    ...edited(ORDERS, "= 'paid'\" }\njoins", "= 'open'\" }\njoins"),
    [REVENUE]: '',
  });
  expect(layerChanges(before, after)).toEqual([
    { name: 'orders', kind: 'semantic model', change: 'changed', reasons: ['segments: paid'] },
    { name: 'revenue', kind: 'metric', change: 'removed', reasons: [] },
  ]);
});

test('warns of what Vulcan would refuse, and of a division that drops its fraction', async () => {
  const { config } = await loadProject(newProject({ 'config.yaml': '' }).root);
  const warnings = async (files) =>
    structureWarnings(await shopLayer(files), config).map(({ message }) => message);
  const joining = (name) => ({
    [CUSTOMERS]: `${FILES[CUSTOMERS]}joins: [{ name: ${name}, type: one_to_many, on: [[customer_id, order_id]] }]`,
  });
  expect(await warnings({})).toEqual([]);
  expect(await warnings(joining('orders'))).toEqual([
    expect.stringContaining('each declare a join to the other'),
  ]);
  expect(await warnings(joining('lines'))).toEqual([
    expect.stringContaining('customers → lines → orders → customers'),
  ]);
  expect(await warnings(edited(LINES, 'product, units', 'product'))).toEqual([
    expect.stringContaining('are none: lines.units'),
  ]);
  const { models } = await shopLayer(edited(LINES, SUM, number('sum(units) / count(*)')));
  const typed = (type) => ({
    metrics: [],
    models: models
      .slice(1, 2)
      .map((model) => ({ ...model, measures: model.measures.map((each) => ({ ...each, type })) })),
  });
  expect(wholeNumberDivisions(typed('bigint'))).toMatchObject([{ place: { file: LINES, line: 6 } }]);
  expect(wholeNumberDivisions(typed('double'))).toEqual([]);
});
