import type { Cursor } from './cursor.ts';
import { lacks, SqlError, USE_PLAIN_SQL } from './errors.ts';
import { type Expression, readExpression } from './expression.ts';

export interface Select {
  readonly distinct: boolean;
  readonly items: readonly SelectItem[];
  readonly from: readonly TableUse[];
  readonly where: Expression | undefined;
  readonly groupBy: readonly Expression[];
  readonly having: Expression | undefined;
  readonly orderBy: readonly Ordering[];
  readonly limit: number | undefined;
  readonly offset: number;
}

interface SelectItem {
  readonly expression: Expression;
  readonly alias: string | undefined;
}

export interface TableUse {
  /** Without the database, as there is only one. */
  readonly name: string;
  readonly alias: string | undefined;
  readonly on?: Expression | undefined;
}

interface Ordering {
  readonly expression: Expression;
  readonly direction: 'asc' | 'desc';
}

const JOINS = [
  [','],
  ['CROSS', 'JOIN'],
  ['JOIN'],
  ['INNER', 'JOIN'],
  ['LEFT', 'JOIN'],
  ['LEFT', 'OUTER', 'JOIN'],
];

export const DATABASE = 'public';
export const WRITE_CROSS_JOIN = 'Write CROSS JOIN, which follows the join that the semantic model declares.';

/** Reads a whole statement. */
export function readSelect(cursor: Cursor): Select {
  if (cursor.sees('WITH')) throw lacks('WITH', USE_PLAIN_SQL);
  cursor.expect('SELECT');
  const read = (): Expression => readExpression(cursor);
  const select = {
    distinct: cursor.acceptAny('DISTINCT', 'ALL') === 'DISTINCT',
    items: cursor.list(() => ({ expression: read(), alias: readAlias(cursor) })),
    from: cursor.accept('FROM') && !cursor.accept('DUAL') ? readFrom(cursor) : [],
    where: cursor.accept('WHERE') ? read() : undefined,
    groupBy: cursor.accept('GROUP', 'BY') ? cursor.list(read) : [],
    having: cursor.accept('HAVING') ? read() : undefined,
    orderBy: cursor.accept('ORDER', 'BY') ? cursor.list(() => readOrdering(cursor)) : [],
    ...readRange(cursor),
  };
  if (cursor.sees('WITH', 'ROLLUP'))
    throw lacks('WITH ROLLUP', 'Ask for the totals in a statement of their own.');
  const combiner = cursor.acceptAny('UNION', 'INTERSECT', 'EXCEPT');
  if (combiner) throw lacks(combiner, 'Send each SELECT by itself.');
  cursor.expectEnd();
  return select;
}

function readAlias(cursor: Cursor): string | undefined {
  if (cursor.accept('AS')) return cursor.take('a name', ({ kind }) => kind !== 'symbol').value;
  return cursor.seesName() ? cursor.take('a name').value : undefined;
}

function readFrom(cursor: Cursor): TableUse[] {
  const tables = [readTable(cursor)];
  while (JOINS.some((keys) => cursor.accept(...keys)))
    tables.push({ ...readTable(cursor), on: cursor.accept('ON') ? readExpression(cursor) : undefined });
  const other = cursor.acceptAny('RIGHT', 'FULL', 'NATURAL', 'USING');
  if (other) throw lacks(`joins with ${other}`, WRITE_CROSS_JOIN);
  return tables;
}

function readTable(cursor: Cursor): TableUse {
  if (cursor.sees('(')) throw lacks('subqueries', USE_PLAIN_SQL);
  return { name: readTableName(cursor), alias: readAlias(cursor) };
}

export function readTableName(cursor: Cursor): string {
  const parts = cursor.takeName();
  if (parts.length > 1) checkDatabase(parts.slice(0, -1).join('.'));
  return parts.at(-1) ?? '';
}

/** In production the one database is called `tenant.product`, so any name of that form stands for it. */
export function checkDatabase(name: string): string {
  if (name.toLowerCase() === DATABASE || /^[^.]+\.[^.]+$/.test(name)) return name;
  const fix = `The only one is ${DATABASE}, which SHOW TABLES and SHOW COLUMNS describe.`;
  throw new SqlError('unknown-database', `There is no database ${name}.`, fix);
}

function readOrdering(cursor: Cursor): Ordering {
  const expression = readExpression(cursor);
  const direction = cursor.acceptAny('ASC', 'DESC') === 'DESC' ? 'desc' : 'asc';
  if (cursor.sees('NULLS', 'FIRST')) throw lacks('NULLS FIRST', 'Remove it: NULL always comes last.');
  cursor.accept('NULLS', 'LAST');
  return { expression, direction };
}

/** `LIMIT n`, `LIMIT n OFFSET m`, `LIMIT m, n`, or Trino's `OFFSET m LIMIT n`. */
function readRange(cursor: Cursor): Pick<Select, 'limit' | 'offset'> {
  const whole = (): number => Number(cursor.take('a whole number', ({ value }) => /^\d+$/.test(value)).value);
  const early = cursor.accept('OFFSET') ? whole() : undefined;
  const limit = cursor.accept('LIMIT') ? whole() : undefined;
  if (limit === undefined || early !== undefined) return { limit, offset: early ?? 0 };
  if (cursor.accept(',')) return { limit: whole(), offset: limit };
  return { limit, offset: cursor.accept('OFFSET') ? whole() : 0 };
}
