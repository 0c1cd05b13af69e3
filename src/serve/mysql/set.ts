import type { Scalar } from '../../semantic/sql/plan/planner.ts';
import type { Cursor } from '../../semantic/sql/read/cursor.ts';
import { readExpression } from '../../semantic/sql/read/parser.ts';
import { evaluate } from './evaluate.ts';
import { readVariable, type Settings, withVariable } from './variables.ts';

const SET_BY_NAMES = ['character_set_client', 'character_set_connection', 'character_set_results'];

/** Reads what follows SET, and gives the settings after it. A refused assignment changes none. */
export function readSet(cursor: Cursor, before: Settings): Settings {
  let settings = before;
  do settings = readAssignment(cursor, settings);
  while (cursor.accept(','));
  cursor.expectEnd();
  return settings;
}

function readAssignment(cursor: Cursor, settings: Settings): Settings {
  const scope = cursor.acceptAny('SESSION', 'LOCAL', 'GLOBAL') === 'GLOBAL' ? '@@global.' : '';
  if (cursor.accept('TRANSACTION')) {
    // Nothing is ever written, so no level or mode makes a difference.
    while (cursor.peek() && !cursor.sees(';')) cursor.take('a mode');
    return settings;
  }
  if (cursor.acceptAny('NAMES', 'CHARSET') || cursor.accept('CHARACTER', 'SET')) {
    const charset = cursor.accept('DEFAULT') ? undefined : cursor.take('a character set').value;
    // As in MySQL, the collation of a column wins over that of the connection.
    if (cursor.accept('COLLATE')) cursor.take('a collation');
    return SET_BY_NAMES.reduce((changed, name) => withVariable(changed, name, charset), settings);
  }
  const name = scope + cursor.take('a variable', ({ kind }) => kind !== 'symbol').value;
  if (!cursor.accept(':=')) cursor.expect('=');
  return withVariable(settings, name, readValue(cursor, settings));
}

/** A bare word stands for itself. */
function readValue(cursor: Cursor, settings: Settings): Scalar | undefined {
  if (cursor.accept('DEFAULT')) return undefined;
  if (cursor.accept('ON')) return 1n;
  if (cursor.accept('OFF')) return 0n;
  return evaluate(readExpression(cursor), (reference) => {
    if (reference.kind === 'variable') return readVariable(settings, reference.name);
    return reference.kind === 'name' ? reference.parts.join('.') : undefined;
  });
}
