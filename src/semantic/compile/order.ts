import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import type { SemanticQuery } from '../query.ts';
import { type Found, lookUp } from './lookup.ts';
import { COMPARED_COLUMN, columnName, hasOneRow, type Question } from './question.ts';

type Order = NonNullable<SemanticQuery['order']>;

const UNSORTABLE = /\b(map\(|json\b)/;

/** The terms of ORDER BY. The dimensions settle ties, so that pages neither overlap nor skip a row. */
export function orderTerms(
  question: Question,
  order: Order | undefined,
  shown: readonly Column[],
  measureSql: (measure: Found<'measure'>) => string,
): string[] {
  const { dimensions, measures, ungrouped } = question;
  const columns = shown.map(({ name }) => name);
  if (order?.length === 0 || (hasOneRow(question) && !order)) return [];
  const terms = new Map<string, string>();
  for (const [name, direction] of order ?? defaultOrder(question)) {
    const found = name === COMPARED_COLUMN ? undefined : lookUp(question.layer, name, 'dimension', 'measure');
    const position = columns.indexOf(found ? shownAs(found, dimensions) : name) + 1;
    const term = position > 0 ? String(position) : found?.role === 'measure' && measureSql(found);
    if (!term) {
      throw new UserError(`The result cannot be sorted by ${name}, which is not one of its columns.`, {
        code: 'semantic-query',
        fix: `Add it to the dimensions, or sort by one of: ${columns.join(', ')}.`,
      });
    }
    if (!terms.has(term)) terms.set(term, direction === 'desc' ? `${term} DESC` : term);
  }
  const deciding = columns.length - (ungrouped ? 0 : measures.length);
  const ties = shown
    .slice(0, deciding)
    .flatMap(({ type }, index) => (UNSORTABLE.test(type) ? [] : [String(index + 1)]));
  return [...terms.values(), ...ties.filter((term) => !terms.has(term))];
}

function defaultOrder({ dimensions, measures: [measure] }: Question): Order {
  const time = dimensions.find(({ granularity }) => granularity !== undefined);
  if (time) return [[columnName(time), 'asc']];
  return measure ? [[measure.name, 'desc']] : [];
}

/** A time that the result shows only by period may be named without its granularity. */
function shownAs(found: Found, dimensions: Question['dimensions']): string {
  const exact = columnName(found);
  const isShown = dimensions.some((each) => columnName(each) === exact);
  const byPeriod = dimensions.find(({ name }) => name === exact);
  return !isShown && byPeriod ? columnName(byPeriod) : exact;
}
