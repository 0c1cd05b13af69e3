import { isTimeType } from '../../layer.ts';
import type { Filter, MemberFilter, Operator } from '../../query.ts';
import { inexact } from '../errors.ts';
import type { Comparator, Expression, Field } from '../read/tree.ts';
import { likePattern } from '../translate/translate.ts';
import { comparedValue, literalOf, timeLiteralOf } from './filter-values.ts';

/** The rows for which a condition is true: those that pass a filter, all of them, or none. */
export type Selection = Filter | boolean;

/** Gives the field that a side of a comparison stands for, and refuses one that its clause cannot use. */
type Resolver = (expression: Expression) => Pick<Field, 'member' | 'type'>;

interface Clause {
  readonly resolve: Resolver;
  /** What escapes in a LIKE that has no ESCAPE. Absent: a backslash, as in MySQL. */
  readonly escaper?: string;
}

const OPERATORS = {
  '=': 'equals',
  '<>': 'notEquals',
  '<': 'lt',
  '<=': 'lte',
  '>': 'gt',
  '>=': 'gte',
} as const;
const OPPOSITES = { '=': '<>', '<>': '=', '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const;
const MIRRORED = { '=': '=', '<>': '<>', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

/**
 * The rows for which `condition` is `truth`. Filters have no NOT, so it is pushed down to the comparisons.
 * With NULL a comparison is neither true nor false, and the row is in neither selection.
 */
export function rowsWhere(condition: Expression, truth: boolean, clause: Clause): Selection {
  switch (condition.kind) {
    case 'not':
      return rowsWhere(condition.args[0], !truth, clause);
    case 'and':
    case 'or': {
      const parts = condition.args.map((operand) => rowsWhere(operand, truth, clause));
      return combine((condition.kind === 'and') === truth ? 'and' : 'or', parts);
    }
    case 'is':
      return rowsWhereIs(condition, truth, clause);
    case 'compare':
      return rowsCompared(condition, truth ? condition.by : OPPOSITES[condition.by], clause);
    case 'in':
      return filterOn(clause.resolve(condition.args[0]), truth ? 'in' : 'notIn', condition.args.slice(1));
    case 'like':
      return rowsLike(condition, truth, clause);
    default:
      return rowsFlagged(condition, truth, clause);
  }
}

function combine(joiner: 'and' | 'or', parts: readonly Selection[]): Selection {
  const decisive = joiner === 'or';
  if (parts.includes(decisive)) return decisive;
  const filters = parts.filter((part) => typeof part !== 'boolean').flatMap((part) => partsOf(joiner, part));
  if (filters.length <= 1) return filters[0] ?? !decisive;
  return joiner === 'and' ? { and: filters } : { or: filters };
}

function partsOf(joiner: 'and' | 'or', filter: Filter): readonly Filter[] {
  if ('and' in filter) return joiner === 'and' ? filter.and : [filter];
  return 'or' in filter && joiner === 'or' ? filter.or : [filter];
}

function rowsWhereIs({ args: [operand], what }: Expression<'is'>, truth: boolean, clause: Clause): Selection {
  if (what !== 'NULL' && truth) return rowsWhere(operand, what === 'TRUE', clause);
  const { member } = clause.resolve(operand);
  const isNull: Filter = { member, operator: truth || what !== 'NULL' ? 'notSet' : 'set' };
  return what === 'NULL' ? isNull : combine('or', [rowsWhere(operand, what !== 'TRUE', clause), isNull]);
}

function rowsCompared(
  { args: [left, right], text }: Expression<'compare'>,
  by: Comparator,
  clause: Clause,
): Selection {
  if (left.kind === 'literal' && right.kind === 'literal') {
    // Tools start a list of conditions with 1 = 1, and ask for the columns alone with 1 = 0.
    if (![left, right].every(({ text }) => /^(0|[1-9]\d*)$/.test(text)) || (by !== '=' && by !== '<>'))
      throw inexact(`${text} names no column.`, 'Compare a column with a value.');
    return (left.value === right.value) === (by === '=');
  }
  const isMirrored = left.kind === 'literal';
  const [subject, value] = isMirrored ? [right, left] : [left, right];
  return filterOn(clause.resolve(subject), OPERATORS[isMirrored ? MIRRORED[by] : by], [value]);
}

function rowsFlagged(condition: Expression, truth: boolean, { resolve }: Clause): Selection {
  if (condition.kind === 'literal' && /^(true|false|1|0)$/i.test(condition.text))
    return ['true', '1'].includes(condition.value) === truth;
  const { member, type } = resolve(condition);
  if (type === 'boolean') return { member, operator: 'equals', values: [String(truth)] };
  throw inexact(`${condition.text} is not true or false.`, 'Compare it with a value.');
}

function rowsLike(condition: Expression<'like'>, truth: boolean, clause: Clause): Filter {
  const { resolve, escaper = '\\' } = clause;
  const { member, type } = resolve(condition.args[0]);
  const pattern = literalOf(condition.args[1]);
  if (!/^(var)?char\b/.test(type) || pattern.type !== 'text')
    throw inexact(`${condition.text} needs text on both sides.`, 'Compare other types with =, < and >.');
  const [matches, differs] = condition.ignoresCase
    ? (['ilike', 'notIlike'] as const)
    : (['like', 'notLike'] as const);
  return withoutNulls({
    member,
    operator: truth ? matches : differs,
    values: [likePattern(pattern.value, condition.escape ?? escaper)],
  });
}

function filterOn(field: ReturnType<Resolver>, operator: Operator, values: readonly Expression[]): Filter {
  const read = isTimeType(field.type) ? timeLiteralOf : literalOf;
  const compared = values.map((value) => comparedValue(field, read(value)));
  return withoutNulls({ member: field.member, operator, values: compared });
}

/** The query's `not…` operators keep NULLs, where SQL drops them. */
function withoutNulls(filter: MemberFilter): Filter {
  return filter.operator.startsWith('not')
    ? { and: [filter, { member: filter.member, operator: 'set' }] }
    : filter;
}
