import { lacks } from '../errors.ts';
import { type Context, translate } from '../translate/translate.ts';
import { bounded, listOf, type Relation, type Value } from '../translate/value.ts';
import type { Clauses } from './clauses.ts';

const UNSORTABLE = /\b(map\(|json\b|unknown)/;
/** The largest limit that Trino takes. MySQL's clients write a larger one to mean none. */
const MAX_ROWS = 2 ** 31 - 1;

/** The rows that a select list is computed from. */
interface Rows {
  readonly from: string;
  readonly where: readonly Value[];
  readonly groupBy?: readonly Value[];
  readonly having?: readonly Value[];
  /** How to sort what ORDER BY leaves open. The selected columns settle the rest, so that pages never overlap. */
  readonly ties: Relation['order'];
}

/** Translates the select list and ORDER BY. The rows come later, since they may depend on what these ask for. */
export function project(
  { outputs, orderBy, distinct, limit = MAX_ROWS, offset }: Clauses,
  context: Context,
): (rows: Rows) => Relation {
  const selected = outputs.map(({ name, expression }) => ({ ...translate(expression, context), name }));
  const sorted = orderBy.map(({ expression, direction }) => ({
    ...translate(expression, context),
    direction,
  }));
  const isAllowed = (value: Value): boolean => !distinct || selected.some(({ sql }) => sql === value.sql);
  const hidden = orderBy[sorted.findIndex((value) => !isAllowed(value))];
  if (hidden)
    throw lacks(`DISTINCT over rows that are sorted by ${hidden.expression.text}`, 'Select that too.');
  return ({ from, where, groupBy = [], having = [], ties }) => {
    const settling = [...ties, ...selected.map((value) => ({ ...value, direction: 'ASC' }))];
    const terms = [
      ...sorted,
      ...settling.filter((value) => isAllowed(value) && !UNSORTABLE.test(value.type)),
    ];
    const items = [...new Set([...selected, ...terms].map(({ sql }) => sql))];
    const position = ({ sql }: Value): number => items.indexOf(sql) + 1;
    const order = terms.filter(({ sql }, index) => terms.findIndex((other) => other.sql === sql) === index);
    const isCut = limit < MAX_ROWS || offset > 0;
    const all = (tests: readonly Value[]): string => tests.map(({ sql }) => sql).join(' AND ');
    const clauses = {
      [distinct ? 'SELECT DISTINCT' : 'SELECT']: items
        .map((sql, index) => `${sql} AS c${index + 1}`)
        .join(', '),
      FROM: from,
      WHERE: all(where),
      'GROUP BY': listOf(groupBy),
      HAVING: all(having),
      'ORDER BY': isCut ? order.map((term) => `${position(term)} ${term.direction}`).join(', ') : '',
      OFFSET: offset > 0 ? String(Math.min(offset, MAX_ROWS)) : '',
      LIMIT: limit < MAX_ROWS ? String(limit) : '',
    };
    const column = ({ type, key, nonAdditive, sql }: Value): Value => ({
      sql: `c${position({ sql, type })}`,
      type,
      key,
      nonAdditive,
    });
    return {
      sql: bounded(
        Object.entries(clauses)
          .flatMap(([word, text]) => (text ? [`${word} ${text}`] : []))
          .join('\n'),
      ),
      columns: selected.map((value) => ({ ...column(value), name: value.name })),
      order: order.map((term) => ({ ...column(term), direction: term.direction })),
    };
  };
}
