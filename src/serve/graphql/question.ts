import { isDeepStrictEqual } from 'node:util';
import {
  type FieldNode,
  GraphQLIncludeDirective,
  type GraphQLObjectType,
  type GraphQLResolveInfo,
  GraphQLSkipDirective,
  getArgumentValues,
  getDirectiveValues,
  getNamedType,
  Kind,
  type SelectionNode,
  valueFromASTUntyped,
} from 'graphql';
import { UserError } from '../../core/errors.ts';
import { parseQuery, type SemanticQuery } from '../../semantic/query.ts';
import { type Catalogue, type MemberEntry, type ModelEntry, PLAIN_TIME } from './catalogue.ts';
import { type Arguments, filtersOf, orderOf } from './conditions.ts';

/** One field at the root of a document that is valid. */
interface RootField {
  readonly catalogue: Catalogue;
  readonly info: GraphQLResolveInfo;
  /** Absent where its rows span models. */
  readonly model: ModelEntry | undefined;
  /** As the client sent them. */
  readonly variables: Readonly<Record<string, unknown>>;
}

interface Question {
  readonly query: SemanticQuery;
  /** The member that each selected field shows, so aliases repeat it. */
  readonly shown: readonly string[];
}

/** A field that selects members of one model. */
interface Part {
  readonly model: ModelEntry;
  readonly node: FieldNode;
}

interface Choice extends MemberEntry {
  readonly granularity?: string | undefined;
}

export function questionOf(root: RootField): Question {
  const { info, catalogue, model } = root;
  const parts = info.fieldNodes.flatMap((node): Part[] =>
    model
      ? [{ model, node }]
      : subfields(info, node, catalogue).map(([each, model]) => ({ model, node: each })),
  );
  const choices = parts.flatMap((part) => choicesOf(info, part));
  if (choices.length === 0) {
    throw new UserError(`${info.path.key} selects no member.`, {
      code: 'semantic-query',
      fix: 'Select a measure or a dimension.',
    });
  }
  const distinct = [...new Map(choices.map((choice) => [referenceOf(choice), choice])).values()];
  const references = (role: string): string[] =>
    distinct.filter((each) => each.member.role === role && !each.granularity).map(referenceOf);
  const { limit, offset, timezone, renewQuery, ...own } = argumentsOf(
    root,
    info.parentType,
    info.fieldNodes[0],
  );
  const scoped = [{ ...own, model }, ...(model ? [] : argumentsOfParts(root, parts))];
  const order = scoped.flatMap((each) => orderOf(each, catalogue));
  const query = parseQuery({
    measures: references('measure'),
    dimensions: references('dimension'),
    timeDimensions: distinct
      .filter(({ granularity }) => granularity)
      .map(({ reference, granularity }) => ({ dimension: reference, granularity })),
    filters: scoped.flatMap((each) => filtersOf(each, catalogue)),
    order: order.length > 0 ? order : undefined,
    ...{ limit, offset, timezone, renewQuery },
  });
  return { query, shown: choices.map(referenceOf) };
}

function choicesOf(info: GraphQLResolveInfo, { model, node }: Part): Choice[] {
  return subfields(info, node, model.members).flatMap(([field, entry]): Choice[] => {
    if (!entry.granularities) return [entry];
    const known = new Map<string, string>([[PLAIN_TIME, ''], ...entry.granularities]);
    return subfields(info, field, known).map(([, granularity]) => ({ ...entry, granularity }));
  });
}

function referenceOf({ reference, granularity }: Choice): string {
  return granularity ? `${reference}.${granularity}` : reference;
}

/** All the models of a row are one query, so two aliases of a model cannot each have conditions of their own. */
function argumentsOfParts(root: RootField, parts: readonly Part[]): Arguments[] {
  const rowType = getNamedType(root.info.returnType) as GraphQLObjectType;
  const byModel = new Map<ModelEntry, Arguments>();
  for (const { model, node } of parts) {
    const given = argumentsOf(root, rowType, node);
    const { where, orderBy } = byModel.get(model) ?? given;
    if (!isDeepStrictEqual([where, orderBy], [given.where, given.orderBy])) {
      throw new UserError(`${node.name.value} is selected twice in one table, with different arguments.`, {
        code: 'semantic-query',
        fix: 'Give each set of arguments a table of its own, under an alias.',
      });
    }
    byModel.set(model, { ...given, model });
  }
  return [...byModel.values()];
}

/** GraphQL sorts an input's keys as the schema lists them, so `orderBy` is read as it was written. */
function argumentsOf(
  { info, variables }: RootField,
  parent: GraphQLObjectType,
  node: FieldNode | undefined,
): Record<string, unknown> {
  const definition = node && parent.getFields()[node.name.value];
  if (!node || !definition) return {};
  const defaults = (info.operation.variableDefinitions ?? []).map(({ variable, defaultValue }) => [
    variable.name.value,
    defaultValue && valueFromASTUntyped(defaultValue),
  ]);
  const written = node.arguments?.find(({ name }) => name.value === 'orderBy')?.value;
  const orderBy = written && valueFromASTUntyped(written, { ...Object.fromEntries(defaults), ...variables });
  return { ...getArgumentValues(definition, node, info.variableValues), orderBy };
}

/** The selected fields that `known` has, which leaves out `__typename`. Every fragment applies: no type is abstract. */
function subfields<T>(
  info: GraphQLResolveInfo,
  parent: FieldNode,
  known: ReadonlyMap<string, T>,
): [FieldNode, T][] {
  const expand = (node: SelectionNode): [FieldNode, T][] => {
    if (getDirectiveValues(GraphQLSkipDirective, node, info.variableValues)?.if === true) return [];
    if (getDirectiveValues(GraphQLIncludeDirective, node, info.variableValues)?.if === false) return [];
    if (node.kind === Kind.FIELD) {
      const meaning = known.get(node.name.value);
      return meaning === undefined ? [] : [[node, meaning]];
    }
    const fragment = node.kind === Kind.FRAGMENT_SPREAD ? info.fragments[node.name.value] : node;
    return fragment?.selectionSet.selections.flatMap(expand) ?? [];
  };
  return parent.selectionSet?.selections.flatMap(expand) ?? [];
}
