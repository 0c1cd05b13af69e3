import { count } from '../../../core/words.ts';
import { SqlError } from '../errors.ts';

// Trino's lexer cannot serve here: MySQL has backslash escapes, back-ticks, and comments of its own.

/** `double-quoted` is text to MySQL and a name to standard SQL, so its position decides. */
type TokenKind = 'word' | 'back-ticked' | 'double-quoted' | 'string' | 'number' | 'variable' | 'symbol';

export interface Token {
  readonly kind: TokenKind;
  /** Without quotes and escapes. */
  readonly value: string;
  /** What to compare with: a word in upper case, a symbol as it is, otherwise empty. */
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

const MAX_LENGTH = 1_000_000;
const MAX_TOKENS = 50_000;

// MySQL runs what is inside a comment that starts with `/*!`, so only the markers of those are skipped.
const GAP = /\s+|#[^\n]*|--(?=\s|$)[^\n]*|\/\*(?!!)[\s\S]*?\*\//y;
const CODE_COMMENT_START = /\/\*!(?:\d{5,6})?/y;

/** The first that matches wins. */
const SHAPES: readonly (readonly [TokenKind, RegExp])[] = [
  ['number', /(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?(?![\p{L}\p{N}_$])/iuy],
  ['word', /[\p{L}\p{N}_$]+/uy],
  ['variable', /@@?[\w.]+/y],
  ['symbol', /<=>|<=|>=|<>|!=|:=|\|\||\/\*|[\s\S]/uy],
];

const QUOTES: ReadonlyMap<string, TokenKind> = new Map([
  ["'", 'string'],
  ['"', 'double-quoted'],
  ['`', 'back-ticked'],
]);

/** `\%` and `\_` keep their backslash, for LIKE. Any other character stands for itself. */
const ESCAPES: ReadonlyMap<string, string> = new Map(
  Object.entries({ 0: '\0', b: '\b', n: '\n', r: '\r', t: '\t', Z: '\x1a', '%': '\\%', _: '\\_' }),
);

export function tokenize(text: string): Token[] {
  if (text.length > MAX_LENGTH) throw tooLong(count(MAX_LENGTH, 'character'));
  const tokens: Token[] = [];
  let inCodeComment = false;
  for (let offset = 0; offset < text.length; ) {
    const gapEnd = endOf(GAP, text, offset);
    const markerEnd: number | undefined = inCodeComment
      ? endOf(/\*\//y, text, offset)
      : endOf(CODE_COMMENT_START, text, offset);
    if (markerEnd) inCodeComment = !inCodeComment;
    const skipTo = markerEnd ?? gapEnd;
    if (skipTo) offset = skipTo;
    else {
      const token = readToken(text, offset);
      if (tokens.push(token) > MAX_TOKENS) throw tooLong(count(MAX_TOKENS, 'token'));
      offset = token.end;
    }
  }
  if (inCodeComment) throw neverClosed('/*!', '*/');
  return tokens;
}

/** The inverse of reading a `string` token. */
export function quoteText(text: string): string {
  return `'${text.replace(/['\\]/g, '$&$&')}'`;
}

function endOf(shape: RegExp, text: string, start: number): number | undefined {
  shape.lastIndex = start;
  return shape.test(text) ? shape.lastIndex : undefined;
}

function readToken(text: string, start: number): Token {
  const quoted = QUOTES.get(text.charAt(start));
  if (quoted) return readQuoted(text, start, quoted);
  for (const [kind, shape] of SHAPES) {
    const end = endOf(shape, text, start);
    if (!end) continue;
    const value = text.slice(start, end);
    if (value === '/*') throw neverClosed('/*', '*/');
    return { kind, value, key: kind === 'word' || kind === 'symbol' ? value.toUpperCase() : '', start, end };
  }
  throw new Error('The last shape matches any character.');
}

function readQuoted(text: string, start: number, kind: TokenKind): Token {
  const quote = text.charAt(start);
  let value = '';
  for (let offset = start + 1; offset < text.length; offset++) {
    const [character, next] = [text.charAt(offset), text.charAt(offset + 1)];
    if (character === quote && next !== quote) return { kind, value, key: '', start, end: offset + 1 };
    const escapes = character === quote || (character === '\\' && kind !== 'back-ticked');
    value += escapes ? (ESCAPES.get(next) ?? next) : character;
    if (escapes) offset++;
  }
  throw neverClosed(quote, quote);
}

function tooLong(most: string): SqlError {
  return new SqlError('syntax', `This statement is longer than ${most}.`, 'Shorten it.');
}

function neverClosed(opener: string, closer: string): SqlError {
  return new SqlError('syntax', `A ${opener} is never closed.`, `Add the closing ${closer}`);
}
