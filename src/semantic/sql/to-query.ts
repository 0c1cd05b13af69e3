import type { Column } from '../../core/sql/names.ts';
import type { Row } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import type { SemanticLayer } from '../layer.ts';
import { MAX_LIMIT, parseQuery, type SemanticQuery } from '../query.ts';
import { type Output, readGroupKey, readHaving, readKey, readWhere } from './clauses.ts';
import { partsOf } from './conditions.ts';
import { Cursor } from './cursor.ts';
import { inexact, lacks } from './errors.ts';
import { checkRowLevel, joinHints } from './joins.ts';
import { allDimensions, type Field, openScope, resolveField, type Scope } from './scope.ts';
import { readSelect, type Select } from './select.ts';

const MAX_COLUMNS = 400;

/** A statement as a semantic query. `selectedRows` turns the query's answer into the statement's. */
interface ReducedSql {
  readonly query: SemanticQuery;
  /** In order. The query may ask for more members, to group or sort by. */
  readonly columns: readonly { readonly name: string; readonly member: string }[];
  /** Whether the statement wants more rows than a query gives, so that a full answer may have been cut. */
  readonly unbounded: boolean;
}

/** Refuses whatever no semantic query means exactly. */
export function semanticSqlToQuery(layer: SemanticLayer, text: string): ReducedSql {
  return reduceSelect(layer, readSelect(new Cursor(text)));
}

export function reduceSelect(layer: SemanticLayer, select: Select): ReducedSql {
  if (select.from.length === 0)
    throw inexact('This SELECT has no FROM.', 'Select from a semantic model or a metric.');
  const scope = openScope(layer, select.from);
  const outputs = readOutputs(select, scope);
  const selected = outputs.map(({ field }) => field);
  const keys = select.groupBy.map((key) => readGroupKey(key, scope, outputs));
  const order = select.orderBy.map(({ expression, direction }) => ({
    field: readKey(expression, scope, outputs),
    direction,
  }));
  const sorted = order.map(({ field }) => field);
  const grouped = checkGrouping(select, { selected, keys, sorted });
  if (!grouped) checkRowLevel(layer, scope, [...selected, ...sorted]);
  const where = readWhere(select.where, scope);
  const tests = [where.rows, readHaving(select.having, scope, outputs)];
  const fields = [...selected, ...keys, ...sorted];
  const dimensions = membersOf(fields, 'dimension');
  if (where.rows === false && dimensions.length === 0)
    throw inexact('The WHERE clause is never true.', 'To ask for the columns alone, write LIMIT 0.');
  const limit = tests.includes(false) ? 0 : (select.limit ?? Number.POSITIVE_INFINITY);
  const query = parseQuery({
    measures: membersOf(fields, 'measure'),
    dimensions,
    filters: tests.flatMap((test) => (typeof test === 'boolean' ? [] : partsOf('and', test))),
    segments: [...new Set(where.segments)],
    order: order.length === 0 ? undefined : firstMentions(order),
    limit: Math.min(limit, MAX_LIMIT),
    offset: select.offset,
    ungrouped: !grouped,
    joinHints: joinHints(scope),
  });
  const columns = outputs.map(({ name, field }) => ({ name, member: field.member }));
  return { query, columns, unbounded: limit > MAX_LIMIT };
}

/** The columns of `answer` that the statement selects, under the statement's names. */
export function selectedRows<Described extends Column>(
  { columns, unbounded }: ReducedSql,
  answer: { readonly columns: readonly Described[]; readonly rows: readonly Row[] },
): { columns: Described[]; rows: Row[] } {
  if (unbounded && answer.rows.length >= MAX_LIMIT) {
    const fix = `Narrow it, or page through it with ORDER BY, LIMIT ${MAX_LIMIT} and OFFSET.`;
    throw inexact(
      `The result has ${count(MAX_LIMIT, 'row')} or more, and one statement gives no more than that.`,
      fix,
    );
  }
  const picks = columns.map(({ name, member }) => {
    const index = answer.columns.findIndex((column) => column.name === member);
    const column = answer.columns[index];
    if (!column) throw new Error(`The answer has no column for ${member}.`);
    return { index, column: { ...column, name } };
  });
  return {
    columns: picks.map(({ column }) => column),
    rows: answer.rows.map((row) => picks.map(({ index }) => row[index] ?? null)),
  };
}

function readOutputs({ items, groupBy }: Select, scope: Scope): Output[] {
  const outputs: Output[] = [];
  for (const { expression, alias } of items) {
    const fields =
      expression.kind === 'star' ? allDimensions(scope, expression.table) : [resolveField(scope, expression)];
    if (expression.kind === 'name' && fields[0]?.role === 'measure' && groupBy.length === 0)
      throw inexact(
        `${expression.text} is a measure, which has no value for a single row.`,
        `Write MEASURE(${expression.text}).`,
      );
    if (outputs.push(...fields.map((field) => ({ name: alias ?? field.name, field }))) > MAX_COLUMNS)
      throw inexact(`This SELECT has more than ${MAX_COLUMNS} columns.`, 'Select fewer.');
  }
  return outputs;
}

/** Whether rows are grouped. If they are, SQL and the query must make the same groups. */
function checkGrouping(
  { distinct, having }: Select,
  used: Record<'selected' | 'keys' | 'sorted', readonly Field[]>,
): boolean {
  const { selected, keys, sorted } = used;
  const shown = [...selected, ...sorted];
  const [segment] = membersOf([...shown, ...keys], 'segment');
  if (segment) throw inexact(`${segment} is a segment, which only filters.`, 'Move it to WHERE.');
  const [measure] = membersOf(keys, 'measure');
  if (measure) throw inexact(`GROUP BY cannot hold the measure ${measure}.`, 'Group by dimensions only.');
  const outside = (fields: readonly Field[], among: readonly Field[]): Field | undefined =>
    fields.find(({ member }) => !among.some((other) => other.member === member));
  const hidden = distinct ? outside([...keys, ...sorted], selected) : undefined;
  if (hidden)
    throw lacks(`DISTINCT over rows that are grouped or sorted by ${hidden.member}`, 'Select that too.');
  const aggregates = keys.length > 0 || having !== undefined || membersOf(shown, 'measure').length > 0;
  const loose = outside(
    shown.filter(({ role }) => role === 'dimension'),
    keys,
  );
  if (aggregates && loose)
    throw inexact(`${loose.member} is not in GROUP BY.`, 'Add it there, or remove it.');
  return aggregates || distinct;
}

function membersOf(fields: readonly Field[], role: Field['role']): string[] {
  return [...new Set(fields.filter((field) => field.role === role).map(({ member }) => member))];
}

/** Sorting by a column again changes nothing. */
function firstMentions(order: readonly { field: Field; direction: string }[]): [string, string][] {
  const directions = new Map<string, string>();
  for (const { field, direction } of order)
    if (!directions.has(field.member)) directions.set(field.member, direction);
  return [...directions];
}
