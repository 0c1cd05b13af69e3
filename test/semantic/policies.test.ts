import { expect, test } from 'vitest';
import { upgradedLayer } from '../../src/engine/state/older-layers.ts';
import { layerChanges } from '../../src/semantic/changes.ts';
import { compileQuery } from '../../src/semantic/compile.ts';
import { semanticProject, shopLayer } from '../support/semantic-project.ts';

const CUSTOMERS = 'models/semantics/customers.yml';
const withPolicies = (policies) =>
  shopLayer({
    [CUSTOMERS]: `${semanticProject('shop')[CUSTOMERS].replace('name, ', `{ name: name, mask_expression: "'x'" }, `)}policies: ${policies}\n`,
  });

test.each([
  ['[{ group: a }, { group: A }]', 'the group A is already taken'],
  ['[{ group: a, masks: [name] }]', 'masks'],
  ['[{ group: a, mask: [region] }]', 'masks region, which has no mask_expression'],
  ['[{ group: a, mask: "*" }]', 'masks *, which is no dimension'],
  ['[{ group: a, filter: [{ member: count, operator: gt, values: [1] }] }]', 'no dimension or segment'],
  ['[{ group: a, filter: [{ or: [{ member: orders.status, operator: set }] }] }]', 'no dimension or segment'],
  ['[{ group: a, filter: [{ member: region, operator: equals }] }]', 'filter has 0 values'],
])('the policies %s are refused at their line', async (policies, message) => {
  const error = await withPolicies(policies).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error.place).toMatchObject({ file: CUSTOMERS, line: 6 });
});

test('a model with policies is read only by a group that has a rule, however the query reaches it', async () => {
  const layer = await withPolicies('[{ group: staff }]');
  const compile = (query, viewer) => () => compileQuery({ ...layer, viewer }, query, { now: 0 });
  for (const query of [
    { measures: ['customer_total.measure'] },
    { dimensions: ['revenue.region'] },
    { measures: ['lines.count'], filters: [{ member: 'customers.region', operator: 'set' }] },
    { measures: ['orders.count'], dimensions: ['orders.status'], order: [['customers.count', 'asc']] },
  ]) {
    expect(compile(query)).toThrow('customers has policies, and this query names no group');
    expect(compile(query, '')).toThrow('after_authorize gives this query no group');
    expect(compile(query, 'guest')).toThrow('The group guest has no rule');
    expect(compile(query, 'Staff')).not.toThrow();
  }
  expect(compile({ measures: ['orders.count'] }, 'guest')).not.toThrow();
});

test("an older ldk's layer is no change, and refuses only what it refused then", async () => {
  const layer = await shopLayer();
  const stored = (policies, windowed?: string) => {
    const models = layer.models.map((model) => ({
      ...model,
      policies,
      unsupported: [],
      measures: model.measures.map((measure) => ({ ...measure, rollingWindow: measure.name === windowed })),
      dimensions: model.dimensions.map((dimension) => ({ ...dimension, masked: false })),
    }));
    return upgradedLayer({ drafts: { models: [], metrics: [] }, layer: { ...layer, models } }).layer;
  };
  expect(layerChanges(stored([]), layer)).toEqual([]);
  const guarded = { ...stored(['staff']), viewer: 'staff' };
  expect(() => compileQuery(guarded, { measures: ['orders.count'] }, { now: 0 })).toThrow('An older ldk');
  const sqlOf = (each, measure) => compileQuery(each, { measures: [measure] }, { now: 0 }).sql;
  const rolling = stored([], 'revenue');
  expect(sqlOf(rolling, 'orders.count')).toBe(sqlOf(layer, 'orders.count'));
  for (const measure of ['orders.revenue', 'revenue.measure'])
    expect(() => sqlOf(rolling, measure)).toThrow('applied by an older ldk');
});
