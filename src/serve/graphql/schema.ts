import {
  GraphQLBoolean,
  type GraphQLFieldConfig,
  type GraphQLFieldConfigArgumentMap,
  type GraphQLInputFieldConfigMap,
  GraphQLInputObjectType,
  GraphQLInt,
  GraphQLList,
  GraphQLNonNull,
  GraphQLObjectType,
  type GraphQLResolveInfo,
  GraphQLSchema,
  GraphQLString,
} from 'graphql';
import type { Value } from '../../core/trino/trino.ts';
import { GRANULARITIES } from '../../semantic/layer.ts';
import { logicalType } from '../logical-type.ts';
import { type Catalogue, GROUPS, type MemberEntry, type ModelEntry, PLAIN_TIME } from './catalogue.ts';
import { Direction, FILTERS, listOf, scalarFor } from './scalars.ts';

/** What a request brings to the schema. `model` is absent for a root field whose rows span models. */
export interface Resolver {
  rows(info: GraphQLResolveInfo, model: ModelEntry | undefined): Promise<Cells[]>;
}

/** One row: the value of `model.member`, or of `model.member.granularity`. */
export type Cells = (reference: string) => Value | undefined;

/** The types of one model, or of all together. */
interface Shape {
  readonly row: GraphQLObjectType;
  readonly args: { readonly where: Input; readonly orderBy: Input };
}

type Input = { readonly type: GraphQLInputObjectType | ReturnType<typeof listOf> };

const PAGING: GraphQLFieldConfigArgumentMap = {
  limit: { type: GraphQLInt },
  offset: { type: GraphQLInt },
  timezone: { type: GraphQLString },
  renewQuery: { type: GraphQLBoolean, description: 'Run the query even if its result is kept.' },
};

const STANDARD_TIME = timeType('TimeDimension', new Map(GRANULARITIES.map((name) => [name, name])));

export function schemaOf(catalogue: Catalogue): GraphQLSchema {
  const models = mapValues(catalogue, (entry, name) => ({ entry, ...modelShape(entry, name) }));
  const each = <T>(field: (model: Shape & { entry: ModelEntry }) => T): Record<string, T> =>
    mapValues(Object.entries(models), field);
  const table = rootField(undefined, {
    row: new GraphQLObjectType({
      name: 'Row',
      fields: each(({ row, args, entry }) => ({
        type: new GraphQLNonNull(row),
        args,
        description: entry.model.meta.description,
        resolve: (cells: Cells) => cells,
      })),
    }),
    args: argumentsOf(
      'Table',
      each(({ args }) => args.where),
      each(({ args }) => args.orderBy),
    ),
  });
  const vulcan = { ...table, deprecationReason: 'Another name for `table`.' };
  // A model with one of these two names is still reached through `table`.
  const fields = { ...each((model) => rootField(model.entry, model)), table, vulcan };
  return new GraphQLSchema({ query: new GraphQLObjectType({ name: 'Query', fields }) });
}

function rootField(
  model: ModelEntry | undefined,
  { row, args }: Shape,
): GraphQLFieldConfig<unknown, Resolver> {
  return {
    type: new GraphQLList(new GraphQLNonNull(row)),
    description: model ? model.model.meta.description : 'Rows with members of any models that are joined.',
    args: { ...PAGING, ...args },
    resolve: (_source, _args, resolver, info) => resolver.rows(info, model),
  };
}

/** The prefix and the suffixes keep each type's name apart from every other's, whatever the models are called. */
function modelShape({ members }: ModelEntry, name: string): Shape {
  const prefix = `Model_${name}_`;
  const fields = mapValues(members, (entry, field) =>
    memberField(entry, `Time${name.length}_${name}_${field}`),
  );
  const filters = mapValues(members, ({ member }) => ({ type: FILTERS[logicalType(member.type)] }));
  return {
    row: new GraphQLObjectType({ name: `${prefix}Row`, fields }),
    args: argumentsOf(
      prefix,
      filters,
      mapValues(members, () => ({ type: Direction })),
    ),
  };
}

function argumentsOf(
  prefix: string,
  filters: GraphQLInputFieldConfigMap,
  orders: GraphQLInputFieldConfigMap,
): Shape['args'] {
  const where: GraphQLInputObjectType = new GraphQLInputObjectType({
    name: `${prefix}Where`,
    fields: () => ({
      ...filters,
      ...Object.fromEntries(GROUPS.map((key) => [key, { type: listOf(where) }])),
    }),
  });
  const order = new GraphQLInputObjectType({ name: `${prefix}Order`, fields: orders });
  return { where: { type: where }, orderBy: { type: listOf(order) } };
}

function memberField(entry: MemberEntry, timeTypeName: string): GraphQLFieldConfig<Cells, Resolver> {
  const { member, reference, granularities } = entry;
  const { description } = member.meta;
  if (!granularities)
    return { type: scalarFor(member.type), description, resolve: (cells) => cells(reference) };
  const isStandard = granularities.size === GRANULARITIES.length;
  return {
    type: new GraphQLNonNull(isStandard ? STANDARD_TIME : timeType(timeTypeName, granularities)),
    description,
    resolve: (cells) => (suffix: string) => cells(reference + suffix),
  };
}

function timeType(name: string, granularities: ReadonlyMap<string, string>): GraphQLObjectType {
  const field = (suffix: string): GraphQLFieldConfig<Cells, Resolver> => ({
    type: GraphQLString,
    resolve: (cells) => cells(suffix),
  });
  return new GraphQLObjectType({
    name,
    description: `A date or a time: as it is in \`${PLAIN_TIME}\`, or as the start of its period.`,
    fields: {
      [PLAIN_TIME]: field(''),
      ...mapValues(granularities, (granularity) => field(`.${granularity}`)),
    },
  });
}

function mapValues<T, U>(
  entries: Iterable<readonly [string, T]>,
  change: (value: T, key: string) => U,
): Record<string, U> {
  return Object.fromEntries([...entries].map(([key, value]) => [key, change(value, key)]));
}
