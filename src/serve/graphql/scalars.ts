import {
  GraphQLBoolean,
  GraphQLEnumType,
  GraphQLError,
  GraphQLFloat,
  type GraphQLInputFieldConfigMap,
  GraphQLInputObjectType,
  type GraphQLInputType,
  GraphQLInt,
  GraphQLList,
  GraphQLNonNull,
  GraphQLScalarType,
  GraphQLString,
  Kind,
} from 'graphql';
import { isNumber, LosslessNumber } from 'lossless-json';
import type { Operator } from '../../semantic/query.ts';
import type { LogicalType } from '../logical-type.ts';

const BigInteger = new GraphQLScalarType({
  name: 'BigInt',
  description: 'A 64-bit integer, written as a JSON number with every digit.',
});

const Decimal = new GraphQLScalarType({
  name: 'Decimal',
  description: 'An exact number, written as a JSON number with every digit. As input, it may be in quotes.',
  serialize: (value) => new LosslessNumber(String(value)),
  parseValue: digitsOf,
  parseLiteral: (node) =>
    digitsOf(
      node.kind === Kind.INT || node.kind === Kind.FLOAT || node.kind === Kind.STRING ? node.value : null,
    ),
});

const Json = new GraphQLScalarType({ name: 'JSON', description: 'An array, a map or a row.' });

const SCALARS: readonly (readonly [RegExp, GraphQLScalarType])[] = [
  [/^(?:tinyint|smallint|integer)$/, GraphQLInt],
  [/^bigint$/, BigInteger],
  [/^decimal\b/, Decimal],
  [/^(?:real|double)$/, GraphQLFloat],
  [/^boolean$/, GraphQLBoolean],
  [/^(?:array|map|row)\b/, Json],
];

export const Direction = new GraphQLEnumType({ name: 'Direction', values: { asc: {}, desc: {} } });

const COMPARISONS: readonly Operator[] = ['gt', 'gte', 'lt', 'lte'];
const EQUALITIES: readonly Operator[] = ['equals', 'notEquals', 'in', 'notIn'];

export const FILTERS: Readonly<Record<LogicalType, GraphQLInputObjectType>> = {
  string: filterType('StringFilter', GraphQLString, COMPARISONS, [
    'contains',
    'notContains',
    'startsWith',
    'notStartsWith',
    'endsWith',
    'notEndsWith',
  ]),
  number: filterType('NumberFilter', Decimal, COMPARISONS, []),
  boolean: filterType('BooleanFilter', GraphQLBoolean, [], []),
  time: filterType(
    'TimeFilter',
    GraphQLString,
    [...COMPARISONS, 'beforeDate', 'beforeOrOnDate', 'afterDate', 'afterOrOnDate'],
    ['inDateRange', 'notInDateRange'],
  ),
};

export function scalarFor(trinoType: string): GraphQLScalarType {
  return SCALARS.find(([pattern]) => pattern.test(trinoType))?.[1] ?? GraphQLString;
}

/** GraphQL takes a lone value for a list of one. */
export function listOf(item: GraphQLInputObjectType | GraphQLScalarType): GraphQLInputType {
  return new GraphQLList(new GraphQLNonNull(item));
}

function filterType(
  name: string,
  value: GraphQLScalarType,
  takingOne: readonly Operator[],
  takingSeveral: readonly Operator[],
): GraphQLInputObjectType {
  const fields: GraphQLInputFieldConfigMap = Object.fromEntries([
    ...[...EQUALITIES, ...takingSeveral].map((operator) => [operator, { type: listOf(value) }]),
    ...takingOne.map((operator) => [operator, { type: value }]),
    ['set', { type: GraphQLBoolean, description: 'False finds NULLs, and true everything else.' }],
  ]);
  return new GraphQLInputObjectType({ name, fields });
}

function digitsOf(value: unknown): string {
  if ((typeof value === 'number' || typeof value === 'string') && isNumber(String(value)))
    return String(value);
  throw new GraphQLError('A Decimal is a number, such as 12.50.');
}
