import { isReserved } from '../core/sql/grammar.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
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
  // With a second argument, min and max give the first few values, repeats included.
  const hasComma = aggregate.arguments.some((part) => typeof part === 'string' && part.includes(','));
  const mayList = hasComma && ['min', 'max'].includes(aggregate.function);
  return aggregate.distinct || (!mayList && IGNORING_REPEATS.includes(aggregate.function));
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
    return 'measure' in part ? aggregatesIn(lookUp(part).formula, lookUp) : [part];
  });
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
    const text = printFormula(inner, lookUp, value);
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
