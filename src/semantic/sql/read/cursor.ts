import { SqlError } from '../errors.ts';
import { type Token, tokenize } from './lexer.ts';

const MAX_NESTING = 100;
const LONGEST_EXCERPT = 40;

/** Words that cannot be a name without quotes, since they would hide where a clause starts. */
export const RESERVED: ReadonlySet<string> = new Set(
  `AND AS ASC BETWEEN BY CASE CROSS DESC DISTINCT ELSE EXCEPT FOR FROM FULL GROUP HAVING ILIKE IN INNER INTERSECT INTO
  IS JOIN LEFT LIKE LIMIT NATURAL NOT NULL OFFSET ON OR ORDER OVER RIGHT SELECT THEN UNION USING WHEN WHERE WINDOW WITH`.split(
    /\s+/,
  ),
);

/** Reads one statement from left to right. */
export class Cursor {
  private readonly text: string;
  private readonly tokens: readonly Token[];
  private index = 0;
  private depth = 0;

  constructor(text: string) {
    this.text = text;
    this.tokens = tokenize(text);
  }

  peek(ahead = 0): Token | undefined {
    return this.tokens[this.index + ahead];
  }

  /** Whether the next tokens are these words and symbols. */
  sees(...keys: readonly string[]): boolean {
    return keys.every((key, ahead) => this.peek(ahead)?.key === key);
  }

  seesName(ahead = 0): boolean {
    const { kind, key = '' } = this.peek(ahead) ?? {};
    return kind === 'word' ? !RESERVED.has(key) : kind === 'back-ticked' || kind === 'double-quoted';
  }

  accept(...keys: readonly string[]): boolean {
    const seen = this.sees(...keys);
    if (seen) this.index += keys.length;
    return seen;
  }

  /** Takes whichever of these comes next. */
  acceptAny<Key extends string>(...keys: readonly Key[]): Key | undefined {
    return keys.find((key) => this.accept(key));
  }

  expect(...keys: readonly string[]): void {
    if (!this.accept(...keys)) throw this.expected(keys.join(' '));
  }

  take(what: string, fits: (token: Token) => boolean = () => true): Token {
    const token = this.peek();
    if (!token || !fits(token)) throw this.expected(what);
    this.index += 1;
    return token;
  }

  /** The parts of `a` or `a.b.c`. After a dot, a reserved word is a name too. */
  takeName(): string[] {
    const parts = [this.take('a name', () => this.seesName()).value];
    while (!this.sees('.', '*') && this.accept('.'))
      parts.push(this.take('a name', ({ kind }) => kind === 'word' || this.seesName()).value);
    return parts;
  }

  list<T>(read: () => T, separator = ','): T[] {
    const items = [read()];
    while (this.accept(separator)) items.push(read());
    return items;
  }

  bracketed<T>(read: () => T): T {
    this.expect('(');
    const result = this.nested(read);
    this.expect(')');
    return result;
  }

  nested<T>(read: () => T): T {
    if (++this.depth > MAX_NESTING)
      throw new SqlError('syntax', `This statement nests deeper than ${MAX_NESTING} levels.`, 'Flatten it.');
    const result = read();
    this.depth -= 1;
    return result;
  }

  /** The text as written, from `first` to the token last taken. */
  textSince(first: Token | undefined): string {
    return this.text.slice(first?.start, this.peek(-1)?.end);
  }

  expectEnd(): void {
    const ended = this.accept(';');
    if (!this.peek()) return;
    if (!ended) throw this.expected('the end of the statement');
    throw new SqlError('syntax', 'This is more than one statement.', 'Send one at a time.');
  }

  expected(what: string): SqlError {
    const start = this.peek()?.start ?? this.text.length;
    const excerpt = this.text.slice(start, start + LONGEST_EXCERPT).split('\n')[0];
    const line = this.text.slice(0, start).split('\n').length;
    const where = excerpt ? `near '${excerpt}' on line ${line}` : 'where the statement ends';
    const fix = RESERVED.has(this.peek()?.key ?? '')
      ? 'Correct the statement. A name that is a keyword needs back-ticks.'
      : 'Correct the statement.';
    return new SqlError('syntax', `Expected ${what} ${where}.`, fix);
  }
}
