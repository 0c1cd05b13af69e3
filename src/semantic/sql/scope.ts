import { didYouMean } from '../../core/words.ts';
import { findNamed, type MeasureKind, type SemanticLayer } from '../layer.ts';
import { listModels, type Member, type QueryableModel } from '../members.ts';
import { inexact, lacks, SqlError, USE_PLAIN_SQL } from './errors.ts';
import type { Expression } from './expression.ts';
import { type TableUse, WRITE_CROSS_JOIN } from './select.ts';

/** Equating it in two tables asks for their declared join, for tools that cannot write CROSS JOIN. */
export const JOIN_FIELD = '__joinField';

/** The tables of a FROM clause. */
export type Scope = readonly Table[];

interface Table {
  readonly model: QueryableModel;
  /** In lower case. */
  readonly alias: string;
  readonly fields: readonly Field[];
}

/** A member as a statement uses it. */
export interface Field extends Member {
  /** As the semantic query names it. */
  readonly member: string;
}

/** The measures that each of SQL's aggregates may stand for. */
const AGGREGATES: ReadonlyMap<string, MeasureKind> = new Map([
  ['SUM', 'sum'],
  ['AVG', 'avg'],
  ['MIN', 'min'],
  ['MAX', 'max'],
  ['COUNT', 'count'],
  ['COUNT DISTINCT', 'count_distinct'],
]);

export function findTable(layer: SemanticLayer, name: string): QueryableModel {
  const models = listModels(layer);
  const model = findNamed(models, name);
  if (model) return model;
  const nearest = didYouMean(name, namesOf(models));
  const fix = `${nearest}Only semantic models and metrics are tables here; \`ldk sql\` reads the others.`;
  throw new SqlError('unknown-table', `There is no table ${name}.`, fix);
}

export function openScope(layer: SemanticLayer, from: readonly TableUse[]): Scope {
  const scope: Table[] = [];
  for (const { name, alias, on } of from) {
    const model = findTable(layer, name);
    const fields = model.members.map((each) => ({ ...each, member: `${model.name}.${each.name}` }));
    const table = { model, fields, alias: (alias ?? name).toLowerCase() };
    if (scope.some((other) => other.model.name === model.name || other.alias === table.alias))
      throw inexact(`FROM names ${alias ?? name} twice.`, 'Name each table once.');
    scope.push(table);
    if (on) checkJoinCondition(scope, on);
  }
  return scope;
}

function checkJoinCondition(scope: Scope, on: Expression): void {
  const sides = on.kind === 'compare' && on.by === '=' ? [on.left, on.right] : [on];
  const isJoinField = (side: Expression): boolean =>
    side.kind === 'name' &&
    side.parts.at(-1)?.toLowerCase() === JOIN_FIELD.toLowerCase() &&
    tablesNamed(scope, side.parts.slice(0, -1)).length === 1;
  if (!sides.every(isJoinField))
    throw lacks(`join condition of its own, such as ${on.text}`, WRITE_CROSS_JOIN);
}

/** What `*` or `table.*` stands for. */
export function allDimensions(scope: Scope, qualifier: readonly string[]): Field[] {
  return fieldsOf(tablesNamed(scope, qualifier)).filter(({ role }) => role === 'dimension');
}

/** The one member that `expression` stands for. */
export function resolveField(scope: Scope, expression: Expression): Field {
  if (expression.kind === 'name') return namedField(scope, expression.parts);
  if (expression.kind !== 'call')
    throw inexact(`${expression.text} is not a dimension or a measure.`, USE_PLAIN_SQL);
  if (expression.name === 'DATE_TRUNC') return truncatedField(scope, expression);
  if (expression.name === 'MEASURE' || AGGREGATES.has(expression.name))
    return measuredField(scope, expression);
  throw lacks(`function ${expression.name}`, USE_PLAIN_SQL);
}

export function hasField(scope: Scope, name: string): boolean {
  return findNamed(fieldsOf(scope), name) !== undefined;
}

function namedField(scope: Scope, parts: readonly string[]): Field {
  const name = parts.at(-1) ?? '';
  const fields = fieldsOf(tablesNamed(scope, parts.slice(0, -1)));
  const [field, other] = fields.filter((each) => each.name.toLowerCase() === name.toLowerCase());
  if (field && !other) return field;
  if (field && other) {
    const message = `${name} could be ${field.member} or ${other.member}.`;
    throw new SqlError('unknown-column', message, 'Put its table before it.');
  }
  const fix = `${didYouMean(name, namesOf(fields))}DESCRIBE lists a table's columns.`;
  throw new SqlError('unknown-column', `There is no column ${parts.join('.')}.`, fix);
}

function measuredField(scope: Scope, { name, distinct, args, text }: Expression<'call'>): Field {
  const [argument] = args;
  const aggregate = distinct ? `${name} DISTINCT` : name;
  if (args.length === 1 && aggregate === 'COUNT' && (argument?.kind === 'star' || argument?.text === '1'))
    return rowCount(scope, text);
  if (args.length !== 1 || argument?.kind !== 'name')
    throw inexact(
      `${text} must hold the name of one measure.`,
      'Define a measure for it, then write MEASURE(name).',
    );
  const field = namedField(scope, argument.parts);
  if (field.role !== 'measure')
    throw inexact(`${field.member} is a ${field.role}, so ${text} is not a measure.`, listMeasures(scope));
  if (aggregate === 'MEASURE' || AGGREGATES.get(aggregate) === field.kind) return field;
  throw inexact(
    `${text} is not what ${field.member} computes, as its type is ${field.kind}.`,
    `Write MEASURE(${argument.text}).`,
  );
}

function rowCount(scope: Scope, text: string): Field {
  if (scope.length === 1 && scope[0]?.model.kind === 'model') return namedField(scope, ['count']);
  throw inexact(`${text} does not say which model's rows to count.`, listMeasures(scope));
}

function truncatedField(scope: Scope, { args, text }: Expression<'call'>): Field {
  const [unit, time] = args;
  if (args.length !== 2 || time?.kind !== 'name' || (unit?.kind !== 'literal' && unit?.kind !== 'name'))
    throw inexact(`${text} needs a period and a time dimension.`, "Write it as DATE_TRUNC('month', name).");
  const field = namedField(scope, time.parts);
  const { granularities } = field;
  if (!granularities)
    throw inexact(`${field.member} is not a time dimension.`, 'Truncate a date or a timestamp.');
  const wanted = unit.kind === 'literal' ? unit.value : unit.parts.join('.');
  const period = granularities.find((each) => each.toLowerCase() === wanted.toLowerCase());
  if (period)
    return {
      ...field,
      name: `${field.name}_${period}`,
      member: `${field.member}.${period.toLowerCase()}`,
    };
  throw inexact(
    `${field.member} has no period called ${wanted}.`,
    `Use one of: ${granularities.join(', ')}.`,
  );
}

/** All of them, when there is no qualifier. */
function tablesNamed(scope: Scope, qualifier: readonly string[]): Scope {
  const name = qualifier.at(-1);
  if (name === undefined) return scope;
  const tables = scope.filter(({ alias }) => alias === name.toLowerCase());
  if (tables.length > 0) return tables;
  const aliases = scope.map(({ alias }) => alias).join(', ');
  throw new SqlError(
    'unknown-table',
    `${name} is not in FROM.`,
    `Add it with CROSS JOIN, or use: ${aliases}.`,
  );
}

function fieldsOf(scope: Scope): Field[] {
  return scope.flatMap(({ fields }) => fields);
}

function listMeasures(scope: Scope): string {
  const measures = fieldsOf(scope).filter(({ role }) => role === 'measure');
  return `Write MEASURE(name), with one of: ${measures.map(({ member }) => member).join(', ')}.`;
}

function namesOf(items: readonly { readonly name: string }[]): string[] {
  return items.map(({ name }) => name);
}
