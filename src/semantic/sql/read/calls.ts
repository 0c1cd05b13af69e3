import type { Cursor } from './cursor.ts';
import { type Reader, readOrderBy } from './select.ts';
import type { Expression, Node, Window } from './tree.ts';

type Arguments = Pick<Expression<'call'>, 'args' | 'distinct' | 'orderBy'>;

const FRAME_WORDS = /^(ROWS|RANGE|BETWEEN|AND|UNBOUNDED|PRECEDING|FOLLOWING|CURRENT|ROW|\d+)$/i;

/** `readTerm` stops short of a comparison. */
export function readCall(cursor: Cursor, read: Reader, readTerm: Reader): Node {
  const name = cursor.take('a function').key;
  const within = cursor.bracketed(() => readArguments(cursor, name, read, readTerm));
  const over = cursor.accept('OVER') ? cursor.bracketed(() => readWindow(cursor, read)) : undefined;
  return { kind: 'call', name, ...within, over };
}

/** Reads what follows CASE. */
export function readCase(cursor: Cursor, read: Reader): Node {
  const subject = cursor.sees('WHEN') ? undefined : read();
  const args: Expression[] = [];
  do {
    cursor.expect('WHEN');
    const test = read();
    cursor.expect('THEN');
    const condition: Expression = subject
      ? { kind: 'compare', by: '=', args: [subject, test], text: `${subject.text} = ${test.text}` }
      : test;
    args.push(condition, read());
  } while (cursor.sees('WHEN'));
  if (cursor.accept('ELSE')) args.push(read());
  cursor.expect('END');
  return { kind: 'call', name: 'CASE', args };
}

/** The amount and the unit. */
export function readInterval(cursor: Cursor, read: Reader): Expression[] {
  cursor.expect('INTERVAL');
  return [cursor.nested(read), readKeyword(cursor)];
}

function readArguments(cursor: Cursor, name: string, read: Reader, readTerm: Reader): Arguments {
  const after = (key: string, then: Reader = read): Expression => {
    cursor.expect(key);
    return then();
  };
  switch (name) {
    case 'CAST':
      return { args: [read(), after('AS', () => readType(cursor))] };
    case 'CONVERT': {
      const value = read();
      if (!cursor.accept('USING')) return { args: [value, after(',', () => readType(cursor))] };
      readKeyword(cursor);
      return { args: [value, keyword('CHAR')] };
    }
    case 'EXTRACT':
      return { args: [readKeyword(cursor), after('FROM')] };
    case 'DATE_TRUNC':
      return { args: [readKeyword(cursor), after(',')] };
    case 'TIMESTAMPADD':
    case 'TIMESTAMPDIFF':
      return { args: [readKeyword(cursor), after(','), after(',')] };
    case 'POSITION':
      return { args: [readTerm(), after('IN')] };
    case 'TRIM': {
      const side = keyword(cursor.acceptAny('BOTH', 'LEADING', 'TRAILING') ?? 'BOTH');
      const first = cursor.sees('FROM') ? keyword(' ') : read();
      return { args: cursor.accept('FROM') ? [side, first, read()] : [side, keyword(' '), first] };
    }
    case 'GROUP_CONCAT': {
      const distinct = cursor.accept('DISTINCT');
      const [value, orderBy] = [read(), readOrderBy(cursor, read)];
      return { distinct, args: [value, cursor.accept('SEPARATOR') ? read() : keyword(',')], orderBy };
    }
    default:
      return readList(cursor, name, read);
  }
}

function readList(cursor: Cursor, name: string, read: Reader): Arguments {
  const distinct = cursor.acceptAny('DISTINCT', 'ALL') === 'DISTINCT';
  const separators = name.startsWith('SUBSTR') ? [',', 'FROM', 'FOR'] : [','];
  const args: Expression[] = [];
  if (cursor.sees(')')) return { args };
  do args.push(...(cursor.sees('INTERVAL') ? readInterval(cursor, read) : [read()]));
  while (cursor.acceptAny(...separators));
  return { distinct, args };
}

/** Such as `DECIMAL(10,2)`, with no spaces. */
function readType(cursor: Cursor): Expression {
  const name = cursor.take('a type', ({ kind }) => kind === 'word').key;
  cursor.acceptAny('INTEGER', 'INT', 'PRECISION');
  const size = (): string => cursor.take('a size', ({ value }) => /^\d+$/.test(value)).value;
  const sizes = cursor.sees('(') ? `(${cursor.bracketed(() => cursor.list(size))})` : '';
  if (cursor.accept('CHARACTER', 'SET') || cursor.accept('CHARSET')) readKeyword(cursor);
  return keyword(name + sizes);
}

function readWindow(cursor: Cursor, read: Reader): Window {
  const partitionBy = cursor.accept('PARTITION', 'BY') ? cursor.list(read) : [];
  const orderBy = readOrderBy(cursor, read);
  const frame: string[] = [];
  while (!cursor.sees(')')) frame.push(cursor.take('a frame', ({ value }) => FRAME_WORDS.test(value)).value);
  return { partitionBy, orderBy, frame: frame.join(' ') };
}

function readKeyword(cursor: Cursor): Expression {
  return keyword(cursor.take('a word', ({ kind }) => kind !== 'symbol').value);
}

function keyword(value: string): Expression {
  return { kind: 'literal', type: 'text', value, text: value };
}
