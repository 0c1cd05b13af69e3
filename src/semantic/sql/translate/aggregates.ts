import { inexact } from '../errors.ts';
import type { Expression } from '../read/tree.ts';
import { divide, rounded } from './numbers.ts';
import {
  asNumber,
  asText,
  cast,
  constantOf,
  integer,
  listOf,
  NULL,
  text,
  textLiteral,
  typed,
  unify,
  type Value,
} from './value.ts';

/** Gives the SQL of one of Trino's aggregates. `argument` is empty for `count(*)`. */
export type Aggregator = (name: string, argument: string) => string;

const SPREADS: Readonly<Record<string, string>> = {
  STD: 'stddev_pop',
  STDDEV: 'stddev_pop',
  STDDEV_POP: 'stddev_pop',
  STDDEV_SAMP: 'stddev_samp',
  VARIANCE: 'var_pop',
  VAR_POP: 'var_pop',
  VAR_SAMP: 'var_samp',
};
const AGGREGATES = [
  'COUNT',
  'SUM',
  'AVG',
  'MIN',
  'MAX',
  'ANY_VALUE',
  'GROUP_CONCAT',
  'MEASURE',
  ...Object.keys(SPREADS),
];
const RANKS: Readonly<Record<string, string>> = {
  ROW_NUMBER: 'bigint',
  RANK: 'bigint',
  DENSE_RANK: 'bigint',
  NTILE: 'bigint',
  PERCENT_RANK: 'double',
  CUME_DIST: 'double',
};

/** Whether it makes one row of many, which a window function does not. */
export function isAggregate(expression: Expression): boolean {
  return expression.kind === 'call' && !expression.over && AGGREGATES.includes(expression.name);
}

/** `order` is empty, or an ORDER BY clause after a space. */
export function aggregate(
  { name, text: written }: Expression<'call'>,
  args: readonly Value[],
  order: string,
  apply: Aggregator,
): Value {
  const [value = NULL, second] = args;
  const sum = ({ sql, type, unrounded }: Value): Value =>
    unrounded ? rounded(apply('sum', unrounded), type) : typed(type)`${apply('sum', sql)}`;
  const count = (counted: string): Value => integer`${apply('count', counted)}`;
  if (name === 'COUNT' && args.length <= 1) return count(listOf(args));
  if (name === 'GROUP_CONCAT') {
    const separator = textLiteral(constantOf(second, 'The separator'));
    const all = text`filter(${apply('array_agg', value.sql + order)}, ldk_item -> ldk_item IS NOT NULL)`;
    const texts = text`transform(${all}, ldk_item -> ${asText({ sql: 'ldk_item', type: value.type })})`;
    return text`IF(cardinality(${all}) > 0, array_join(${texts}, ${separator}))`;
  }
  if (Object.hasOwn(RANKS, name)) return typed(RANKS[name] ?? '')`${apply(name.toLowerCase(), listOf(args))}`;
  if ((name === 'LAG' || name === 'LEAD') && args.length > 0) {
    const [own, fallback] = unify([value, args[2] ?? NULL]);
    return typed(own.type)`${apply(name.toLowerCase(), `${own.sql}, ${second?.sql ?? 1}, ${fallback.sql}`)}`;
  }
  if (args.length === 1) {
    if (name === 'SUM') return sum(asNumber(value));
    if (name === 'AVG') return divide(sum(asNumber(value)), count(value.sql));
    if (Object.hasOwn(SPREADS, name))
      return typed('double')`${apply(SPREADS[name] ?? '', cast(asNumber(value), 'double').sql)}`;
    if (['MIN', 'MAX', 'ANY_VALUE', 'FIRST_VALUE', 'LAST_VALUE'].includes(name))
      return typed(value.type)`${apply(name.toLowerCase(), value.sql)}`;
  }
  const fix =
    name === 'MEASURE'
      ? 'Use it in the SELECT whose FROM names the model.'
      : 'Check its name and its arguments.';
  throw inexact(`${written} cannot be computed over these rows.`, fix);
}

/** A total of distinct counts, or an average of averages, is not the measure of all their rows. */
export function refuseRegrouping(
  { name, text: written }: Expression<'call'>,
  args: readonly Value[],
  groups: readonly Value[] | undefined,
): void {
  const isKept = (key: string): boolean => groups?.some((group) => group.key === key) ?? false;
  const wrong = args
    .flatMap(({ nonAdditive = [] }) => nonAdditive)
    .find(({ refuses, keys }) => refuses.includes(name) && !(groups && keys?.every(isKept)));
  if (!wrong) return;
  throw inexact(
    `${written} regroups ${wrong.member}, which does not add up across the rows that it was computed for.`,
    'Ask for the measure with the grouping that you want, in the SELECT whose FROM names the model.',
  );
}
