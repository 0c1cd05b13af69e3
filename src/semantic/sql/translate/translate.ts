import { didYouMean } from '../../../core/words.ts';
import { inexact, lacks, USE_PLAIN_SQL } from '../errors.ts';
import type { Expression, Literal, Ordering } from '../read/tree.ts';
import { type Aggregator, aggregate, isAggregate, refuseRegrouping } from './aggregates.ts';
import { CHOICE_FUNCTIONS, comparable } from './choices.ts';
import { DATE_FUNCTIONS } from './dates.ts';
import type { StatementClock } from './function.ts';
import { NUMBER_FUNCTIONS, precise } from './numbers.ts';
import { TEXT_FUNCTIONS } from './texts.ts';
import {
  asDate,
  asText,
  asTimestamp,
  asTruth,
  listOf,
  NULL,
  numberLiteral,
  type Relation,
  text,
  textLiteral,
  truth,
  typed,
  type Value,
  withoutKeys,
} from './value.ts';

// MySQL's expressions as Trino's. All the SQL is written here: of the client's text, only literals reach Trino.

const FUNCTIONS = new Map(
  Object.entries({ ...CHOICE_FUNCTIONS, ...NUMBER_FUNCTIONS, ...TEXT_FUNCTIONS, ...DATE_FUNCTIONS }),
);

export interface Context {
  readonly clock: StatementClock;
  /** The value of what has been computed already, such as a measure. */
  readonly known?: (expression: Expression) => Value | undefined;
  /** What an aggregate is grouped by. */
  readonly groups?: readonly Value[] | undefined;
  /** Where aggregates are computed, if that is not in place. */
  readonly aggregator?: (call: Expression<'call'>) => Aggregator;
}

/** The expression's names must have been looked up. */
export function translate(expression: Expression, context: Context): Value {
  const known = context.known?.(expression);
  if (known) return known;
  const of = (operand: Expression): Value => translate(operand, context);
  switch (expression.kind) {
    case 'literal':
      return literalValue(expression);
    case 'value':
      return expression.value;
    case 'rows':
      return fromOnlyColumn(expression.relation, (column) => column);
    case 'call':
      return call(expression, context);
    case 'compare': {
      const [left, right] = comparable([precise(of(expression.args[0])), precise(of(expression.args[1]))]);
      return truth`(${left} ${expression.by} ${right})`;
    }
    case 'in': {
      const [operand = NULL, ...values] = comparable(expression.args.map(of).map(precise));
      return truth`(${operand} IN (${listOf(values)}))`;
    }
    case 'is': {
      const {
        args: [operand],
        what,
      } = expression;
      return truth`(${what === 'NULL' ? of(operand) : asTruth(of(operand))} IS NOT DISTINCT FROM ${what})`;
    }
    case 'like':
      return like(expression, asText(of(expression.args[0])), asText(of(expression.args[1])));
    case 'not':
      return truth`(NOT ${asTruth(of(expression.args[0]))})`;
    case 'and':
    case 'or':
      return truth`(${expression.args.map((each) => asTruth(of(each)).sql).join(` ${expression.kind.toUpperCase()} `)})`;
    default:
      throw inexact(`${expression.text} has no value here.`, 'Name a column.');
  }
}

function literalValue({ type, value, prefix }: Literal): Value {
  if (prefix) return (prefix === 'DATE' ? asDate : asTimestamp)(textLiteral(value));
  if (type === 'boolean') return truth`${value}`;
  return type === 'null' ? NULL : type === 'number' ? numberLiteral(value) : textLiteral(value);
}

function like(
  { escape: escaper = '\\', ignoresCase }: Expression<'like'>,
  value: Value,
  written: Value,
): Value {
  const { constant } = written;
  const pattern = constant === undefined ? written : textLiteral(likePattern(constant, escaper));
  const mark = constant === undefined ? escaper : '\\';
  const fold = (side: Value): Value => (ignoresCase ? text`lower(${side})` : side);
  return truth`(${fold(value)} LIKE ${fold(pattern)}${mark && ` ESCAPE ${textLiteral(mark).sql}`})`;
}

/** The same pattern as Trino takes it: only `%`, `_` and a backslash are escaped, each by a backslash. */
export function likePattern(pattern: string, escaper: string): string {
  let result = '';
  for (let index = 0; index < pattern.length; index++) {
    const isEscaped = pattern[index] === escaper && index + 1 < pattern.length;
    const character = pattern.charAt(isEscaped ? ++index : index);
    result += character === '\\' || (isEscaped && '%_'.includes(character)) ? `\\${character}` : character;
  }
  return result;
}

function fromOnlyColumn(
  { sql, columns: [column, other] }: Relation,
  convert: (column: Value) => Value,
): Value {
  if (!column || other)
    throw inexact('A subquery that stands for a value has several columns.', 'Select one.');
  const value = convert(column);
  return {
    ...typed(value.type)`(SELECT ${value} FROM (${sql}))`,
    nonAdditive: withoutKeys(column.nonAdditive),
  };
}

function call(expression: Expression<'call'>, context: Context): Value {
  const { name, over, distinct } = expression;
  const [first, second] = expression.args;
  if (name === 'EXISTS' && first?.kind === 'rows') return truth`EXISTS (${first.relation.sql})`;
  // A semi-join: a table with its alias, and the condition.
  if (name === 'EXISTS' && first?.kind === 'value' && second)
    return truth`EXISTS (SELECT 1 FROM ${first.value} WHERE ${asTruth(translate(second, context))})`;
  if (name === 'IN' && first && second?.kind === 'rows') {
    const [operand, member] = comparable([translate(first, context), second.relation.columns[0] ?? NULL]);
    return truth`(${operand} IN ${fromOnlyColumn(second.relation, () => member)})`;
  }
  const operands = name === 'COUNT' && first?.kind === 'star' ? [] : expression.args;
  const args = operands.map((operand) => translate(operand, context));
  const nonAdditive = name === 'COUNT' ? [] : args.flatMap((each) => each.nonAdditive ?? []);
  if (over || isAggregate(expression)) {
    refuseRegrouping(expression, args, over ? undefined : context.groups);
    const window = over ? ` OVER (${windowSql(over, context)})` : '';
    const inPlace: Aggregator = (called, argument) =>
      `${called}(${distinct ? 'DISTINCT ' : ''}${argument || (called === 'count' ? '*' : '')})${window}`;
    const order = orderSql(expression.orderBy ?? [], context);
    return {
      ...aggregate(expression, args, order, context.aggregator?.(expression) ?? inPlace),
      nonAdditive,
    };
  }
  const known = FUNCTIONS.get(name);
  if (!known) throw lacks(`function ${name}`, `${didYouMean(name, FUNCTIONS.keys())}${USE_PLAIN_SQL}`);
  const value = distinct ? undefined : known(args, context.clock);
  if (value) return { ...value, key: undefined, nonAdditive };
  throw inexact(`${expression.text} has the wrong arguments.`, `See MySQL's manual for ${name}.`);
}

function windowSql(
  { partitionBy, orderBy, frame }: NonNullable<Expression<'call'>['over']>,
  context: Context,
): string {
  const partitions = listOf(partitionBy.map((each) => translate(each, context)));
  return `${partitions && `PARTITION BY ${partitions}`}${orderSql(orderBy, context)} ${frame}`.trim();
}

function orderSql(order: readonly Ordering[], context: Context): string {
  const terms = order.map(
    ({ expression, direction }) => `${translate(expression, context).sql} ${direction}`,
  );
  return terms.length > 0 ? ` ORDER BY ${terms.join(', ')}` : '';
}
