import type { MeasureKind } from '../../layer.ts';
import { inexact } from '../errors.ts';
import { type Expression, type Expressions, type Field, nodesIn } from '../read/tree.ts';
import { isAggregate } from '../translate/aggregates.ts';
import { type Context, translate } from '../translate/translate.ts';
import { asTruth, NULL, type Relation, type Value } from '../translate/value.ts';
import { isSame } from './bind.ts';
import { type Clauses, countsRows } from './clauses.ts';
import { ModelQuery } from './model-query.ts';
import { isMeasure, type Models } from './open-models.ts';
import type { Planner } from './planner.ts';
import { project } from './project.ts';

/** The measures that each of SQL's aggregates may stand for. */
const AGGREGATES: ReadonlyMap<string, readonly MeasureKind[]> = new Map([
  ['SUM', ['sum', 'count']],
  ['AVG', ['avg']],
  ['MIN', ['min']],
  ['MAX', ['max']],
  ['COUNT', ['count']],
  ['COUNT DISTINCT', ['count_distinct']],
]);
const ANY_ROW: Expression = { kind: 'literal', type: 'boolean', value: 'true', text: 'true' };

/** One semantic query makes the groups and computes the measures. The rest is SQL over its result. */
export function selectOverModels(clauses: Clauses, from: Models, planner: Planner): Relation {
  const { models, conditions } = from;
  const query = new ModelQuery(from, planner);
  for (const condition of [...conditions, ...clauses.where]) query.where(condition);
  const keys = clauses.keys ?? distinctKeys(clauses);
  const groups = (keys ?? []).map((expression) => {
    const value = query.dimension(expression);
    return { expression, value: { ...value, key: value.sql } };
  });
  const names = keys && groups.map(({ value }) => value.key);
  const measures: Value[] = [];
  const measure = (field: Field): Value => {
    // A tool previews a table by selecting every column, and a window has no value for a single row.
    if (!keys && query.isRolling(field.member))
      return {
        ...NULL,
        nonAdditive: [{ member: field.member, refuses: ['SUM', 'AVG', 'MIN', 'MAX'], keys }],
      };
    const refuses = query.joins.refusedOver(field, fieldsIn(keys ?? []));
    return { ...query.measure(field), nonAdditive: [{ member: field.member, refuses, keys: names }] };
  };
  const aggregated = (expression: Expression): Value | undefined => {
    if (expression.kind === 'field' && isMeasure(expression)) return measure(expression.field);
    if (expression.kind !== 'call' || !isAggregate(expression)) return undefined;
    if (countsRows(expression)) query.requireEveryRow(expression.text);
    const field = countsRows(expression) ? rowCount(query, models) : measureIn(expression);
    return field ? measure(field) : query.aggregate(expression);
  };
  const known = (expression: Expression): Value | undefined => {
    const group = groups.find((each) => isSame(each.expression, expression));
    if (group) return group.value;
    const value = aggregated(expression);
    if (value) measures.push(value);
    return value ?? (expression.kind === 'field' ? query.dimension(expression) : undefined);
  };
  const context: Context = { clock: planner.clock, known };
  // With this, the rows are those of the join, whichever columns are selected.
  if (!keys) query.dimension(ANY_ROW);
  if (!keys) query.requireEveryRow('A result with no groups');
  const projected = project(clauses, context);
  const period = groups.find(({ expression }) => expression.kind === 'field' && expression.field.granularity);
  const usual = period
    ? [{ ...period.value, direction: 'ASC' }]
    : measures.slice(0, 1).map((value) => ({ ...value, direction: 'DESC' }));
  const where = clauses.having.map((each) => asTruth(translate(each, context)));
  const ties = [
    ...(clauses.orderBy.length === 0 && keys ? usual : []),
    ...groups.map(({ value }) => ({ ...value, direction: 'ASC' })),
  ];
  return { ...projected({ from: query.compile(!keys), where, ties }), keys: names };
}

/** DISTINCT of dimensions is a grouping, in which a value that has no match in a join is kept. */
function distinctKeys({ distinct, outputs }: Clauses): Expressions | undefined {
  const selected = outputs.map(({ expression }) => expression);
  const isPlain = !nodesIn(...selected).some(
    (each) => isMeasure(each) || (each.kind === 'call' && each.over),
  );
  return distinct && isPlain ? selected : undefined;
}

function fieldsIn(expressions: Expressions): Field[] {
  return nodesIn(...expressions).flatMap((each) => (each.kind === 'field' ? [each.field] : []));
}

function rowCount(query: ModelQuery, models: Models['models']): Field | undefined {
  const { table } = query.joins.rowOwner();
  const count = models
    .find(({ name }) => name === table)
    ?.members.find(({ name, kind }) => name === 'count' && kind === 'count');
  return count && { ...count, member: `${table}.count` };
}

/** Undefined for an aggregate of dimensions. */
function measureIn({ name, distinct, args, text }: Expression<'call'>): Field | undefined {
  const [only] = args;
  const aggregate = distinct ? `${name} DISTINCT` : name;
  if (name !== 'MEASURE' && !nodesIn(...args).some(isMeasure)) return undefined;
  if (args.length !== 1 || only?.kind !== 'field' || !only.field.kind)
    throw inexact(
      `${text} must hold one measure and nothing else.`,
      'Write MEASURE(name), and compute round that.',
    );
  const { field } = only;
  if (aggregate === 'MEASURE' || AGGREGATES.get(aggregate)?.some((kind) => kind === field.kind)) return field;
  throw inexact(
    `${text} is not what ${field.member} computes, as its type is ${field.kind}.`,
    `Write MEASURE(${field.name}).`,
  );
}
