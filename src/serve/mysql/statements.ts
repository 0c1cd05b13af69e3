import { Cursor } from '../../semantic/sql/read/cursor.ts';
import { readSelect } from '../../semantic/sql/read/parser.ts';
import { checkDatabase } from '../../semantic/sql/read/select.ts';
import type { Backend } from '../backend.ts';
import { WireError } from './errors.ts';
import type { Reply } from './replies.ts';
import { answerSelect } from './select.ts';
import { readSet } from './set.ts';
import { describe, type Shown, show } from './show.ts';
import type { Settings } from './variables.ts';

export type Source = Pick<Backend, 'current' | 'compile' | 'run' | 'environment'>;

/** What a statement can read and change of its connection. */
export interface Session {
  readonly id: number;
  readonly user: string;
  database: string;
  settings: Settings;
  /** Of the last statement that read a table. */
  last?: Shown['last'];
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
