import fc from 'fast-check';
import { assertValidSchema, buildClientSchema, execute, getIntrospectionQuery, validate } from 'graphql';
import { beforeAll, describe, expect, it } from 'vitest';
import type { SemanticLayer } from '../../src/semantic/layer.ts';
import { catalogueOf } from '../../src/serve/graphql/catalogue.ts';
import { parseWithinLimits } from '../../src/serve/graphql/limits.ts';
import { questionOf } from '../../src/serve/graphql/question.ts';
import { schemaOf } from '../../src/serve/graphql/schema.ts';
import { shopLayer } from '../support/semantic-project.ts';

let shop: SemanticLayer;
beforeAll(async () => {
  shop = await shopLayer();
});

/** The semantic query of a document's one root field. */
function queryOf(source: string, variables = {}, layer = shop) {
  const catalogue = catalogueOf(layer);
  const [schema, document] = [schemaOf(catalogue), parseWithinLimits(source)];
  expect(validate(schema, document)).toEqual([]);
  let query: unknown;
  const rows = (info, model) => {
    query = questionOf({ catalogue, info, model, variables }).query;
    return [];
  };
  const { errors } = execute({ schema, document, variableValues: variables, contextValue: { rows } });
  if (errors) throw errors[0];
  return query;
}

describe('a root field', () => {
  it('selects through aliases, fragments and directives', () => {
    const source = `query ($no: Boolean!) {
      vulcan(limit: 5, offset: 1, timezone: "Asia/Tokyo") {
        orders { a: count b: count ...Time status @include(if: $no) }
        ... on Row { customers { __typename region name @skip(if: true) } }
      } }
      fragment Time on Model_orders_Row { ordered_at { value week } }`;
    expect(queryOf(source, { no: false })).toEqual({
      measures: ['orders.count'],
      dimensions: ['orders.ordered_at', 'customers.region'],
      timeDimensions: [{ dimension: 'orders.ordered_at', granularity: 'week' }],
      filters: [],
      limit: 5,
      offset: 1,
      timezone: 'Asia/Tokyo',
    });
  });

  it('filters on every digit, by model or across models', () => {
    const source = `{ table(where: {OR: [{customers: {region: {set: false}}}, {orders: {status: {in: ["a", "b"]}}}]}) {
      orders(where: {AND: [{order_id: {equals: 9007199254740993}}, {customer_id: {gt: 0.10000000000000000001}}]}) { count } } }`;
    expect(queryOf(source).filters).toEqual([
      {
        or: [
          { and: [{ member: 'customers.region', operator: 'notSet', values: [] }] },
          { and: [{ member: 'orders.status', operator: 'in', values: ['a', 'b'] }] },
        ],
      },
      { member: 'orders.order_id', operator: 'equals', values: ['9007199254740993'] },
      { member: 'orders.customer_id', operator: 'gt', values: ['0.10000000000000000001'] },
    ]);
  });

  it.each([
    ['{ orders(orderBy: {count: desc, status: asc}) { count } }', {}],
    ['{ table(orderBy: [{orders: {count: desc}}]) { orders(orderBy: {status: asc}) { count } } }', {}],
    [
      'query ($by: [Model_orders_Order!]) { orders(orderBy: $by) { count } }',
      { by: { count: 'desc', status: 'asc' } },
    ],
    ['query ($way: Direction = desc) { orders(orderBy: {count: $way, status: asc}) { count } }', {}],
  ])('sorts in the order written: %s', (source, variables) => {
    expect(queryOf(source, variables).order).toEqual([
      ['orders.count', 'desc'],
      ['orders.status', 'asc'],
    ]);
  });

  it('refuses what one query cannot mean', () => {
    const twice =
      '{ table { paid: orders(where: {status: {equals: "paid"}}) { count } all: orders { count } } }';
    expect(() => queryOf(twice)).toThrow('orders is selected twice');
    expect(() => queryOf('{ table { __typename } }')).toThrow('selects no member');
  });
});

describe('the schema', () => {
  const renamed = (models: string[], members: string[]): SemanticLayer => {
    const [model] = shop.models;
    const time = model.dimensions.find(({ type }) => type === 'date');
    const granularities = [{ name: 'value' }, { name: '__half' }];
    const dimensions = members.map((name) => ({ ...time, name, granularities }));
    return { models: models.map((name) => ({ ...model, name, dimensions })), metrics: [] };
  };

  it('can be rebuilt by a client from introspection, and has no private member or segment', () => {
    const { data } = execute({
      schema: schemaOf(catalogueOf(shop)),
      document: parseWithinLimits(getIntrospectionQuery()),
    });
    const fields = Object.keys(buildClientSchema(data).getType('Model_orders_Row').getFields());
    expect(fields).toEqual(expect.arrayContaining(['status', 'revenue', 'count']));
    expect(fields.filter((name) => ['amount', 'paid'].includes(name))).toEqual([]);
  });

  it('is valid, and loses no member, whatever the names', () => {
    const part = fc.constantFrom(
      '_',
      '__',
      'a',
      '_2',
      '1',
      ' ',
      'é',
      'AND',
      'table',
      'Row',
      'Query',
      'constructor',
    );
    const names = fc.uniqueArray(fc.string({ unit: part, minLength: 1, maxLength: 3 }), {
      minLength: 1,
      maxLength: 6,
    });
    fc.assert(
      fc.property(names, names, (models, members) => {
        const catalogue = catalogueOf(renamed(models, members));
        assertValidSchema(schemaOf(catalogue));
        expect([...catalogue.values()].map((entry) => entry.members.size)).toEqual(
          models.map(() => members.length + 1),
        );
      }),
      { seed: 1 },
    );
  });

  it('leaves a valid name to its owner', () => {
    const layer = renamed(['table'], ['paid on', 'paid_on', 'OR']);
    expect(
      queryOf('{ table { table { paid_on { value } paid_on_2 { value } OR_2 { value_2 } } } }', {}, layer),
    ).toMatchObject({
      dimensions: ['table.paid_on', 'table.paid on'],
      timeDimensions: [{ dimension: 'table.OR', granularity: 'value' }],
    });
  });
});

const many = (length: number, item: (index: number) => string) =>
  Array.from({ length }, (_, index) => item(index)).join(' ');

it.each([
  [
    'more than 10 fields at its root',
    `{ ...F } fragment F on Query { ${many(11, (n) => `a${n}: orders { count }`)} }`,
  ],
  ['more than 1000 fields', `{ orders { ${many(1000, (n) => `a${n}: count`)} } }`],
  [
    'more than 1000 fields',
    `{ ...F0 } ${many(40, (n) => `fragment F${n} on Query { ...F${n + 1} ...F${n + 1} }`)}`,
  ],
  ['more than 1000 fields', '{ ...F } fragment F on Query { ...F }'],
  ['nested more than 20 deep', `${'{ a '.repeat(21)}${'}'.repeat(21)}`],
  ['brackets nested more than 64 deep', `{ a(b: ${'['.repeat(64)}${']'.repeat(64)}) }`],
  ['20000 tokens', `{ a(b: [${'1 '.repeat(20_000)}]) }`],
])('refuses a document that has %s', (fault, source) => {
  expect(() => parseWithinLimits(source)).toThrow(fault);
});
