import { isReserved } from '../core/sql/grammar.ts';
import { tokensOf } from '../core/sql/lexer.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import { nest } from '../core/sql/token-groups.ts';
import type { Aggregate, ColumnReference, Expression, Formula, Measure, MeasureReference } from './layer.ts';

// Walking and printing the SQL that the layer stores.

export type MeasureLookup = (reference: MeasureReference) => Pick<Measure, 'formula'>;
type ColumnPrinter = (reference: ColumnReference) => string;

const IGNORING_REPEATS = ['min', 'max', 'approx_distinct', 'bool_and', 'bool_or', 'every'];

/** Quoted only where Trino needs it, since people read this SQL. */
export function identifier(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !isReserved(name.toUpperCase()) ? name : quoteIdentifier(name);
}

export function qualified({ model, column }: ColumnReference): string {
  return `${identifier(model)}.${identifier(column)}`;
}

export function columnsIn(...expressions: readonly Expression[]): ColumnReference[] {
  return expressions.flat().filter((part) => typeof part !== 'string');
}

/** The columns that it aggregates, as opposed to those that its filters test. */
export function valuesOf(aggregate: Aggregate): ColumnReference[] {
  return columnsIn(aggregate.arguments, aggregate.suffix);
}

export function columnsReadBy(aggregate: Aggregate): ColumnReference[] {
  return [...valuesOf(aggregate), ...columnsIn(...aggregate.filters)];
}

/** Whether it gives the same value however often a row is repeated. */
export function ignoresRepeats(aggregate: Aggregate): boolean {
  return aggregate.distinct || (!mayList(aggregate) && IGNORING_REPEATS.includes(aggregate.function));
}

/** SQL that gives its value from those in `column`, each for some of its rows. None if that cannot be done. */
export function merged(aggregate: Aggregate, column: string): string | undefined {
  const { function: name, distinct } = aggregate;
  if (['min', 'max', 'bool_and', 'bool_or'].includes(name))
    return mayList(aggregate) ? undefined : `${name}(${column})`;
  if (distinct) return undefined;
  if (name === 'count' || name === 'count_if') return `coalesce(sum(${column}), 0)`;
  return name === 'sum' ? `sum(${column})` : undefined;
}

/** With a second argument, min and max give the first few values, repeats included. */
function mayList({ function: name, arguments: parts }: Aggregate): boolean {
  if (name !== 'min' && name !== 'max') return false;
  const text = printExpression(parts);
  return text.includes(',') && nest(tokensOf(text)).some(({ key }) => key === ',');
}

export function referencesIn(formula: Formula): MeasureReference[] {
  return formula.filter((part) => typeof part !== 'string' && 'measure' in part);
}

export function ownAggregates(formula: Formula): Aggregate[] {
  return formula.filter((part) => typeof part !== 'string' && 'function' in part);
}

/** Its own, and those of the measures that it refers to. */
export function aggregatesIn(formula: Formula, lookUp: MeasureLookup): Aggregate[] {
  return formula.flatMap((part) => {
    if (typeof part === 'string') return [];
    if (!('measure' in part)) return [part];
    return aggregatesIn(lookUp(part).formula, lookUp).map((aggregate) => through(part, aggregate));
  });
}

function through({ window }: MeasureReference, aggregate: Aggregate): Aggregate {
  return window ? { ...aggregate, window } : aggregate;
}

export function printExpression(expression: Expression, column: ColumnPrinter = qualified): string {
  return expression.map((part) => (typeof part === 'string' ? part : column(part))).join('');
}

export function printFormula(
  formula: Formula,
  lookUp: MeasureLookup,
  value: (aggregate: Aggregate) => string,
): string {
  const parts = formula.map((part) => {
    if (typeof part === 'string') return part;
    if (!('measure' in part)) return value(part);
    const inner = lookUp(part).formula;
    const text = printFormula(inner, lookUp, (aggregate) => value(through(part, aggregate)));
    return inner.length > 1 ? `(${text})` : text;
  });
  return parts.join('');
}

/** `condition` is what its filters come to, if it has any. */
export function printAggregate(
  aggregate: Aggregate,
  column: ColumnPrinter = qualified,
  condition: string | undefined = printFilters(aggregate, column),
): string {
  const value = printExpression(aggregate.arguments, column) || '*';
  const call = (argument: string): string =>
    `${aggregate.function}(${aggregate.distinct ? 'DISTINCT ' : ''}${argument})${printExpression(aggregate.suffix, column)}`;
  if (condition === undefined) return call(value);
  // FILTER would still compute the argument for the rows that it leaves out, where it may fail.
  const computes = aggregate.arguments.some((part) => typeof part === 'string');
  return computes
    ? call(`CASE WHEN ${condition} THEN ${value} END`)
    : `${call(value)} FILTER (WHERE ${condition})`;
}

export function printFilters({ filters }: Aggregate, column: ColumnPrinter = qualified): string | undefined {
  const conditions = filters.map((filter) => printExpression(filter, column));
  return conditions.length > 1 ? conditions.map((each) => `(${each})`).join(' AND ') : conditions[0];
}
