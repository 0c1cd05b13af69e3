import { lacks, SqlError, USE_PLAIN_SQL } from '../errors.ts';
import type { Cursor } from './cursor.ts';
import type { Expression, NamedSelect, Ordering, Select, Source, TableName, TableUse } from './tree.ts';

export const DATABASE = 'public';
export const INFORMATION_SCHEMA = 'information_schema';

/** Reads the next expression, which may hold a query in turn. */
export type Reader = () => Expression;

export function seesQuery(cursor: Cursor, ahead: number = 0): boolean {
  return ['SELECT', 'WITH'].includes(cursor.peek(ahead)?.key ?? '');
}

export function readQuery(cursor: Cursor, read: Reader): Select {
  if (cursor.sees('WITH', 'RECURSIVE')) throw lacks('WITH RECURSIVE', USE_PLAIN_SQL);
  const named = cursor.accept('WITH') ? cursor.list(() => readNamed(cursor, read)) : [];
  const readIntersection = (): Select => readSet(cursor, ['INTERSECT'], () => readTerm(cursor, read));
  const body = readSet(cursor, ['UNION', 'EXCEPT'], readIntersection);
  return { ...body, with: named, orderBy: readOrderBy(cursor, read), ...readRange(cursor) };
}

export function selectAll(source: Source): Select {
  const items = [{ expression: { kind: 'star', table: [], text: '*' } as const }];
  return {
    with: [],
    distinct: false,
    items,
    from: [{ source, join: 'INNER' }],
    groupBy: [],
    orderBy: [],
    offset: 0,
  };
}

function readNamed(cursor: Cursor, read: Reader): NamedSelect {
  const name = readName(cursor);
  const columns = cursor.sees('(') ? readNames(cursor) : undefined;
  cursor.expect('AS');
  return { name, columns, select: cursor.bracketed(() => readQuery(cursor, read)) };
}

function readSet(cursor: Cursor, operators: readonly string[], read: () => Select): Select {
  let [sides, operator] = [[read()], ''];
  const combined = (): Select =>
    (sides.length === 1 && sides[0]) || selectAll({ kind: 'set', operator, sides });
  for (let word = cursor.acceptAny(...operators); word; word = cursor.acceptAny(...operators)) {
    const next = `${word} ${cursor.acceptAny('ALL', 'DISTINCT') ?? 'DISTINCT'}`;
    if (next !== operator) [sides, operator] = [[combined()], next];
    sides.push(read());
  }
  return combined();
}

function readTerm(cursor: Cursor, read: Reader): Select {
  if (cursor.sees('('))
    return selectAll({ kind: 'select', select: cursor.bracketed(() => readQuery(cursor, read)) });
  cursor.expect('SELECT');
  const distinct = cursor.acceptAny('DISTINCT', 'ALL') === 'DISTINCT';
  const items = cursor.list(() => ({ expression: read(), alias: readAlias(cursor) }));
  const from = cursor.accept('FROM') && !cursor.accept('DUAL') ? readFrom(cursor, read) : [];
  const where = cursor.accept('WHERE') ? read() : undefined;
  const groupBy = cursor.accept('GROUP', 'BY') ? cursor.list(read) : [];
  if (cursor.sees('WITH', 'ROLLUP')) throw lacks('WITH ROLLUP', 'Add the totals with UNION ALL.');
  const having = cursor.accept('HAVING') ? read() : undefined;
  return { with: [], distinct, items, from, where, groupBy, having, orderBy: [], offset: 0 };
}

function readAlias(cursor: Cursor): string | undefined {
  if (cursor.accept('AS')) return cursor.take('a name', ({ kind }) => kind !== 'symbol').value;
  return cursor.seesName() || cursor.peek()?.kind === 'string' ? cursor.take('a name').value : undefined;
}

function readFrom(cursor: Cursor, read: Reader): TableUse[] {
  const startsJoin = cursor.sees('(') && !seesQuery(cursor, 1);
  const tables = startsJoin ? cursor.bracketed(() => readFrom(cursor, read)) : [readTable(cursor, read)];
  for (let join = readJoin(cursor); join; join = readJoin(cursor)) {
    const table = readTable(cursor, read);
    const on = cursor.accept('ON') ? read() : undefined;
    tables.push({ ...table, join, on, using: !on && cursor.accept('USING') ? readNames(cursor) : undefined });
  }
  return tables;
}

function readJoin(cursor: Cursor): TableUse['join'] | undefined {
  if (cursor.acceptAny(',', 'JOIN')) return 'INNER';
  const side = cursor.acceptAny('CROSS', 'INNER', 'LEFT', 'RIGHT', 'FULL', 'NATURAL');
  if (!side) return undefined;
  if (side === 'FULL' || side === 'NATURAL') throw lacks(`${side} joins`, 'Write JOIN or LEFT JOIN.');
  cursor.accept('OUTER');
  cursor.expect('JOIN');
  return side === 'CROSS' ? 'INNER' : side;
}

function readTable(cursor: Cursor, read: Reader): TableUse {
  if (!cursor.sees('('))
    return { source: { kind: 'table', ...readTableName(cursor) }, alias: readAlias(cursor), join: 'INNER' };
  const source = { kind: 'select', select: cursor.bracketed(() => readQuery(cursor, read)) } as const;
  const alias = readAlias(cursor);
  return { source, alias, columns: cursor.sees('(') ? readNames(cursor) : undefined, join: 'INNER' };
}

export function readTableName(cursor: Cursor): TableName {
  const parts = cursor.takeName();
  if (cursor.sees('(')) throw lacks('table functions', USE_PLAIN_SQL);
  const name = parts.pop() ?? '';
  return { database: parts.length > 0 ? checkDatabase(parts.join('.')) : undefined, name };
}

/** In production the one database is called `tenant.product`, so any name of that form stands for it. */
export function checkDatabase(name: string): string {
  if (name.toLowerCase() === INFORMATION_SCHEMA) return INFORMATION_SCHEMA;
  if (name.toLowerCase() === DATABASE || /^[^.]+\.[^.]+$/.test(name)) return name;
  const fix = `The only one is ${DATABASE}, which ${INFORMATION_SCHEMA} describes.`;
  throw new SqlError('unknown-database', `There is no database ${name}.`, fix);
}

function readName(cursor: Cursor): string {
  return cursor.take('a name', () => cursor.seesName()).value;
}

function readNames(cursor: Cursor): string[] {
  return cursor.bracketed(() => cursor.list(() => readName(cursor)));
}

export function readOrderBy(cursor: Cursor, read: Reader): Ordering[] {
  if (!cursor.accept('ORDER', 'BY')) return [];
  return cursor.list(() => {
    const expression = read();
    const direction = cursor.acceptAny('ASC', 'DESC') ?? 'ASC';
    cursor.accept('NULLS', 'LAST');
    return {
      expression,
      direction: cursor.accept('NULLS', 'FIRST') ? `${direction} NULLS FIRST` : direction,
    };
  });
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
