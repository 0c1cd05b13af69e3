import { UserError } from '../../errors.ts';
import { compose, joinNodes } from '../compose.ts';
import { asDottedName } from '../grammar.ts';
import { requireColumn, unknownColumns } from '../macro-context.ts';
import { quoteIdentifier } from '../quote.ts';
import { listItems, type Nodes } from '../token-groups.ts';
import { type Call, type Operator, wrongUse } from './call.ts';
import { itemsOf, namedArguments } from './call-arguments.ts';
import { holds } from './evaluate.ts';
import { textOf } from './patterns.ts';

/** The macros that write a select list or a whole query. */
export const QUERY_OPERATORS: readonly (readonly [string, Operator])[] = [
  ['@STAR', star],
  ['@UNION', union],
  ['@PIVOT', pivot],
  ['@DEDUPLICATE', deduplicate],
  ['@DATE_SPINE', dateSpine],
];

const SPINE_STEPS: ReadonlyMap<string, string> = new Map([
  ['day', "'1' DAY"],
  ['week', "'7' DAY"],
  ['month', "'1' MONTH"],
  ['quarter', "'3' MONTH"],
  ['year', "'1' YEAR"],
]);

function star(call: Call): Nodes[] {
  const names = ['relation', 'alias', 'exclude', 'prefix', 'suffix', 'quote_identifiers', 'except_'] as const;
  const { relation = [], alias, exclude, except_, prefix = [], suffix = [] } = namedArguments(call, names, 1);
  const write = compose(call.macro);
  const columns = columnsOf(call, relation);
  if (!columns) return [write`*`];
  const excluded = itemsOf(exclude ?? except_ ?? []).map(
    (item) => asDottedName(item)?.at(-1) ?? textOf(item).toLowerCase(),
  );
  for (const name of excluded) requireColumn(name, columns, call.macro.place);
  const owner = quoteIdentifier(textOf(alias ?? []) || textOf(relation.slice(-1)));
  return columns
    .filter((name) => !excluded.includes(name))
    .map((name) => write`${owner}.${quoteIdentifier(name)} AS ${affixed(prefix, name, suffix)}`);
}

/** Selects the columns that all the tables have. Where a condition comes first and fails, only the first table is read. */
function union(call: Call): Nodes[] {
  const { macro } = call;
  const write = compose(macro);
  const given = listItems(call.expand(call.written));
  const typeAt = given.slice(0, 2).findIndex((item) => /^(?:all|distinct)$/i.test(textOf(item)));
  const tables = given.slice(typeAt + 1);
  if (typeAt < 0 || tables.length === 0) throw wrongUse(macro, "@UNION([condition, ]'all', table, table)");
  const known = tables.map((table) => columnsOf(call, table));
  const shared = known.includes(undefined)
    ? ['*']
    : (known[0] ?? []).filter((name) => known.every((names) => names?.includes(name))).map(quoteIdentifier);
  if (shared.length === 0) {
    throw new UserError('The tables of this @UNION have no column in common.', {
      code: 'macro',
      fix: 'Give their columns the same names.',
      place: macro.place,
    });
  }
  // Until their columns are known, all count as parents.
  const read =
    known.includes(undefined) || typeAt === 0 || holds(given[0] ?? [], macro) ? tables : tables.slice(0, 1);
  const selects = read.map((table) => write`SELECT ${shared.join(', ')} FROM ${table}`);
  return [joinNodes(macro, selects, ` UNION ${textOf(given[typeAt] ?? []).toUpperCase()}`)];
}

function pivot(call: Call): Nodes[] {
  const { macro } = call;
  const write = compose(macro);
  const given = namedArguments(
    call,
    [
      'column',
      'values',
      'alias',
      'agg',
      'cmp',
      'prefix',
      'suffix',
      'then_value',
      'else_value',
      'quote',
      'distinct',
    ],
    2,
  );
  const { column = [], values = [], prefix = [], suffix = [] } = given;
  const [aggregate, comparison] = [textOf(given.agg ?? []) || 'SUM', textOf(given.cmp ?? []) || '='];
  const quantifier = given.distinct && holds(given.distinct, macro) ? 'DISTINCT ' : '';
  return itemsOf(values).map((value) => {
    const choice = write`CASE WHEN ${column} ${comparison} ${value} THEN ${given.then_value ?? '1'} ELSE ${given.else_value ?? '0'} END`;
    const item = write`${aggregate}(${quantifier}${choice})`;
    const isNamed = !given.alias || holds(given.alias, macro);
    return isNamed ? write`${item} AS ${affixed(prefix, textOf(value), suffix)}` : item;
  });
}

/** On Trino, SQLMesh too leaves the row's number in a column `_w`. */
function deduplicate(call: Call): Nodes[] {
  const { macro } = call;
  const write = compose(macro);
  const {
    relation = [],
    partition_by = [],
    order_by = [],
  } = namedArguments(call, ['relation', 'partition_by', 'order_by'], 3);
  const [keys, order] = [itemsOf(partition_by), itemsOf(order_by).map(textOf)];
  if (keys.length === 0 || order.length === 0)
    throw wrongUse(macro, "@DEDUPLICATE(table, [id], ['ts DESC'])");
  const number = write`ROW_NUMBER() OVER (PARTITION BY ${joinNodes(macro, keys, ',')} ORDER BY ${order.join(', ')})`;
  return [write`SELECT * FROM (SELECT *, ${number} AS _w FROM ${relation}) AS _t WHERE _w = 1`];
}

function dateSpine(call: Call): Nodes[] {
  const {
    datepart = [],
    start_date = [],
    end_date = [],
  } = namedArguments(call, ['datepart', 'start_date', 'end_date'], 3);
  const write = compose(call.macro);
  const unit = textOf(datepart).toLowerCase();
  const step = SPINE_STEPS.get(unit);
  if (!step)
    throw wrongUse(
      call.macro,
      `@DATE_SPINE(unit, start, end), with a unit of ${[...SPINE_STEPS.keys()].join(', ')}`,
    );
  const dates = write`SEQUENCE(CAST(${start_date} AS DATE), CAST(${end_date} AS DATE), INTERVAL ${step})`;
  return [write`SELECT date_${unit} FROM UNNEST(${dates}) AS _exploded(date_${unit})`];
}

function columnsOf({ macro, context }: Call, table: Nodes): readonly string[] | undefined {
  return context.columnsOf?.(asDottedName(table) ?? []) ?? unknownColumns(context, macro.text, macro.place);
}

function affixed(prefix: Nodes, name: string, suffix: Nodes): string {
  return quoteIdentifier(textOf(prefix) + name + textOf(suffix));
}
