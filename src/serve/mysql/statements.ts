import type { Result, Value } from '../../core/trino/trino.ts';
import { Cursor } from '../../semantic/sql/cursor.ts';
import { lacks } from '../../semantic/sql/errors.ts';
import { checkDatabase, readSelect, type Select } from '../../semantic/sql/select.ts';
import { reduceSelect, selectedRows } from '../../semantic/sql/to-query.ts';
import type { Backend } from '../backend.ts';
import { shownType } from './column-types.ts';
import { WireError } from './errors.ts';
import { evaluate, type Lookup } from './evaluate.ts';
import type { Reply } from './replies.ts';
import { readSet } from './set.ts';
import { describe, type Shown, show } from './show.ts';
import { queryDefaults, readVariable, type Scalar, SERVER_VERSION, type Settings } from './variables.ts';

export type Source = Pick<Backend, 'current' | 'ask' | 'environment'>;

/** What a statement can read and change of its connection. */
export interface Session {
  readonly id: number;
  readonly user: string;
  database: string;
  settings: Settings;
  /** Of the last statement that read a table. */
  warnings?: readonly string[];
}

export interface StatementContext {
  readonly source: Source;
  readonly signal: AbortSignal;
  /** Ends another connection's statement, or all of it. Clients send KILL QUERY at Ctrl-C. */
  kill(id: number, what: 'QUERY' | 'CONNECTION'): void;
}

const TRANSACTION_WORDS = ['BEGIN', 'START', 'COMMIT', 'ROLLBACK'];
const WRITES = [
  'INSERT',
  'UPDATE',
  'DELETE',
  'REPLACE',
  'CREATE',
  'DROP',
  'ALTER',
  'TRUNCATE',
  'RENAME',
  'GRANT',
  'LOAD',
];

/** Undefined: the statement is done, and has no rows to show. */
export async function runStatement(
  text: string,
  session: Session,
  context: StatementContext,
): Promise<Reply | undefined> {
  const cursor = new Cursor(text);
  const shown: Shown = { ...session, layer: async () => (await context.source.current()).layer };
  if (cursor.accept('SHOW')) return show(cursor, shown);
  if (cursor.acceptAny('DESCRIBE', 'DESC')) return describe(cursor, shown);
  if (cursor.acceptAny(...WRITES))
    throw new WireError(
      'read-only',
      'This server only reads.',
      'Change data through the models, or with `ldk sql`.',
    );
  if (cursor.accept('SET')) session.settings = readSet(cursor, session.settings);
  else if (cursor.accept('USE'))
    session.database = checkDatabase(readToEnd(cursor, cursor.takeName().join('.')));
  else if (cursor.accept('KILL')) {
    const what = cursor.acceptAny('QUERY', 'CONNECTION') ?? 'CONNECTION';
    const id = cursor.take('the number of a connection', ({ kind }) => kind === 'number').value;
    context.kill(Number(readToEnd(cursor, id)), what);
  } else if (cursor.acceptAny(...TRANSACTION_WORDS)) {
    while (cursor.peek()?.kind === 'word') cursor.take('a word');
    cursor.expectEnd();
  } else return answerSelect(readSelect(cursor), session, context);
  return undefined;
}

function readToEnd(cursor: Cursor, argument: string): string {
  cursor.expectEnd();
  return argument;
}

async function answerSelect(
  select: Select,
  session: Session,
  { source, signal }: StatementContext,
): Promise<Reply> {
  if (select.from.length === 0) return selectConstants(select, session);
  session.warnings = [];
  const { timezone, limit } = queryDefaults(session.settings);
  const reduced = reduceSelect((await source.current()).layer, { ...select, limit: select.limit ?? limit });
  const answer = await source.ask({ ...reduced.query, timezone }, signal);
  const { columns, rows } = selectedRows(reduced, answer);
  session.warnings = answer.warnings;
  const shown = columns.map(({ name, type }) => ({ name, type: shownType(type) }));
  const losesZone = columns.map(({ type }, index) => type !== shown[index]?.type);
  const wallClock = (value: Value, index: number): Value =>
    losesZone[index] && typeof value === 'string' ? value.replace(/ \S+$/, '') : value;
  return { columns: shown, rows: rows.map((row) => row.map(wallClock)), warnings: answer.warnings };
}

function selectConstants({ items, where, having, limit, offset }: Select, session: Session): Result {
  if (where || having) throw lacks('conditions without FROM', 'Select from a table of SHOW TABLES.');
  const lookup: Lookup = (reference) => {
    if (reference.kind === 'variable') return readVariable(session.settings, reference.name);
    if (reference.kind === 'name') return reference.doubleQuoted ? reference.parts[0] : undefined;
    return reference.args.length === 0 ? serverFunction(reference.name, session) : undefined;
  };
  const row = items.map(({ expression }) => evaluate(expression, lookup));
  const columns = items.map(({ expression, alias }, index) => ({
    name: alias ?? expression.text,
    type: constantType(row[index] ?? null),
  }));
  return { columns, rows: limit === 0 || offset > 0 ? [] : [row] };
}

function serverFunction(name: string, { id, user, database }: Session): Scalar | undefined {
  const values = { DATABASE: database, SCHEMA: database, USER: user, CURRENT_USER: user };
  return new Map(Object.entries({ ...values, VERSION: SERVER_VERSION, CONNECTION_ID: BigInt(id) })).get(name);
}

function constantType(value: Scalar): string {
  if (typeof value !== 'bigint') return 'varchar';
  return BigInt.asIntN(64, value) === value ? 'bigint' : `decimal(${String(value).length},0)`;
}
