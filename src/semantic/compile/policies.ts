import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import {
  columnsIn,
  columnsReadBy,
  identifier,
  ownAggregates,
  printExpression,
  qualified,
} from '../formulas.ts';
import {
  type ColumnReference,
  type Dimension,
  findNamed,
  type Join,
  type Policy,
  type SemanticLayer,
  type SemanticModel,
} from '../layer.ts';
import { modelNamed } from '../members.ts';
import { combine, condition } from './conditions.ts';
import { printFilter, segmentSql } from './filters.ts';
import { clockIn } from './moments.ts';

// A policy is applied where the table is read, so nothing else in a query ever sees a hidden value.

/** The rule that keeps the layer's viewer from some of a model, if any does. Throws if it may see none. */
export function restrictionOf({ viewer }: SemanticLayer, model: SemanticModel): Policy | undefined {
  const { name, policies, place } = model;
  if (model.incomplete) {
    throw new UserError(`An older ldk applied ${name}, and left out its policies.`, {
      code: 'semantic-query',
      place,
      fix: 'Run `ldk plan`.',
    });
  }
  if (policies.length === 0) return undefined;
  const policy = viewer === undefined ? undefined : findNamed(policies, viewer);
  if (policy) return policy.masked.length + policy.filters.length > 0 ? policy : undefined;
  const groups = policies.map((each) => each.name);
  const refuse = (fault: string, fix: string): UserError =>
    new UserError(fault, { code: 'policy', place, fix });
  const [listed, how] = [groups.join(', '), "with --as, the header Ldk-Group, or MySQL's user name"];
  if (viewer === undefined)
    throw refuse(`${name} has policies, and this query names no group.`, `Name one of ${listed}, ${how}.`);
  if (viewer === '') {
    const fix = `Name a role that the hook turns into one of ${listed}, ${how}.`;
    throw refuse(`${name} has policies, and after_authorize gives this query no group.`, fix);
  }
  throw refuse(
    `The group ${viewer} has no rule in the policies of ${name}, so it sees nothing of it.`,
    `${didYouMean(viewer, groups)}Name one of ${listed}, ${how}.`,
  );
}

/** A relation with what the policy shows of `table`. */
export function restrictedRows(
  layer: SemanticLayer,
  model: SemanticModel,
  policy: Policy,
  { table, now }: { readonly table: string; readonly now: number },
): string {
  const alias = identifier(model.name);
  const visible = visibleRows(model, policy, now);
  const raw = (column: string): string => qualified({ model: model.name, column });
  const shown = (column: string): string => {
    const { mask, type = '' } = model.dimensions.find((each) => each.column === column) ?? {};
    return mask && policy.masked.includes(column) ? maskSql(printExpression(mask), type) : raw(column);
  };
  // Trino may test a hidden row against the query's conditions first, and their errors quote the value.
  const item = (value: string, name: string): string =>
    `${visible ? `IF(ldk_visible, ${value})` : value} AS ${identifier(name)}`;
  const keys = keyColumns(layer, model);
  const items = [
    ...[...new Set([...keys, ...memberColumns(layer, model)])].map((column) => item(shown(column), column)),
    ...keys.filter((key) => policy.masked.includes(key)).map((key) => item(raw(key), unmaskedName(key))),
  ];
  const rows = visible ? `(SELECT *, ${visible} AS ldk_visible FROM ${table} AS ${alias})` : table;
  return `  SELECT ${items.join(', ')}\n  FROM ${rows} AS ${alias}${visible ? ' WHERE ldk_visible' : ''}`;
}

/** Empty if it shows every row. Its times are in UTC, so that a query's zone cannot move them. */
export function visibleRows(model: SemanticModel, { filters }: Policy, now: number): string {
  const tested = (member: string): { sql: string; type: string } => {
    const segment = findNamed(model.segments, member);
    if (segment) return segmentSql(segment);
    const { column, type } = findNamed(model.dimensions, member) as Dimension;
    return { sql: qualified({ model: model.name, column }), type };
  };
  const tests = filters.map((filter) =>
    printFilter(filter, (leaf) => condition(tested(leaf.member), leaf, clockIn('UTC', now))),
  );
  return combine(tests, 'AND');
}

/** It keeps the dimension's type, and gives NULL where an error would quote the value. */
export function maskSql(expression: string, type: string): string {
  return `TRY(CAST(${expression} AS ${/^(var)?char\b/.test(type) ? 'varchar' : type}))`;
}

/** Where a query finds the true value of a key. It may tell rows apart by that, and must never show it. */
export function trueKey(layer: SemanticLayer, reference: ColumnReference): ColumnReference {
  return isMasked(layer, reference) ? { ...reference, column: unmaskedName(reference.column) } : reference;
}

/** A match tells of each side what the other shows. So a masked column may only equal another masked one. */
export function joinCondition(layer: SemanticLayer, { condition: written, keys, place }: Join): string {
  const columns = columnsIn(written);
  const partnerOf = (index: number): ColumnReference | undefined => keys && columns[index ^ 1];
  const exposed = columns.find((column, index) => {
    const partner = partnerOf(index);
    return isMasked(layer, column) && !(partner && isMasked(layer, partner));
  });
  if (!exposed) return printExpression(written, (column) => qualified(trueKey(layer, column)));
  throw new UserError(
    `This query joins on ${exposed.model}.${exposed.column}, which is masked for ${layer.viewer}. The join would give its value away.`,
    { code: 'policy', place, fix: 'Mask the key in both models, or ask about one model at a time.' },
  );
}

function isMasked(layer: SemanticLayer, { model, column }: ColumnReference): boolean {
  return restrictionOf(layer, modelNamed(layer, model))?.masked.includes(column) ?? false;
}

function unmaskedName(column: string): string {
  return `ldk_key_${column}`;
}

function keyColumns({ models }: SemanticLayer, model: SemanticModel): string[] {
  const joined = models.flatMap(({ joins }) => joins.flatMap((join) => columnsIn(join.condition)));
  return [...new Set([...model.grain, ...ownColumns(model, joined)])];
}

function memberColumns({ models }: SemanticLayer, model: SemanticModel): string[] {
  const read = models.flatMap(({ measures, segments }) => [
    ...measures.flatMap(({ formula }) => ownAggregates(formula).flatMap(columnsReadBy)),
    ...segments.flatMap((segment) => columnsIn(segment.condition)),
  ]);
  const proxies = model.dimensions.flatMap(({ column, proxy }) => (proxy ? [column] : []));
  const all = [...model.dimensions.map(({ column }) => column), ...ownColumns(model, read)];
  return all.filter((column) => !proxies.includes(column));
}

function ownColumns({ name }: SemanticModel, references: readonly ColumnReference[]): string[] {
  return references.filter(({ model }) => model === name).map(({ column }) => column);
}
