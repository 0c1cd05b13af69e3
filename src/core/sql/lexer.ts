import { type Place, UserError } from '../errors.ts';
import type { SqlTemplate } from './fragment.ts';

/**
 * - `word`: a keyword or an unquoted name. `quoted`: a name in double quotes.
 * - `macro`: `@name`. `pattern`: text with variables in it, such as `sales_@{region}` or `@'a_@{x}'`.
 * - `jinja`: a whole block, from `JINJA_QUERY_BEGIN` or `JINJA_STATEMENT_BEGIN` to `JINJA_END`.
 */
type TokenKind = 'word' | 'quoted' | 'string' | 'number' | 'symbol' | 'macro' | 'pattern' | 'jinja';

/** Layout and comments are not tokens: they travel in `before` and `after`. */
export interface Token {
  readonly kind: TokenKind;
  /** As written. */
  readonly text: string;
  /** What to compare with: a word or a macro in upper case, a symbol as it is, otherwise empty. */
  readonly key: string;
  /** The white space and comments since the previous token. */
  readonly before: string;
  /** The white space and comments that end the template. Only its last token has any. */
  readonly after: string;
  /** Where `text` starts in the template that it was read from. */
  readonly offset: number;
  readonly place: Required<Place>;
  /** Written by a macro or a dialect fix, not by the user. */
  readonly generated: boolean;
}

export type Tokens = readonly Token[];

export const MAX_SQL_LENGTH = 5_000_000;

const GAP = /\s+|--[^\r\n]*|\/\*[\s\S]*?\*\//y;

/** The first that matches wins. */
const SHAPES: readonly (readonly [TokenKind, RegExp])[] = [
  ['symbol', /<=>|->>|<=|>=|<>|!=|==|=>|->|::|:=|\|\||[(),;[\]=*+-]/y],
  ['jinja', /JINJA_(?:QUERY|STATEMENT)_BEGIN\b(?:[\s\S]*?\bJINJA_END\b)?/iy],
  ['string', /(?:[uU]&|[xX])?(?:'[^']*')+|\$\$[\s\S]*?\$\$/y],
  ['word', /[\p{L}_][\p{L}\p{N}_]*(?![\p{L}\p{N}_]|@\w|@\{\w+\})/uy],
  ['number', /(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:[eE][+-]?\d+)?\w*/y],
  ['quoted', /(?:"[^"]*")+/y],
  ['macro', /@[\p{L}_][\p{L}\p{N}_]*(?![\p{L}\p{N}_]|@\w|@\{\w+\})/uy],
  ['pattern', /@(?:'[^']*')+|@(?:"[^"]*")+|[\p{L}\p{N}_]*(?:@(?:\{\w+\}|\w)[\p{L}\p{N}_]*)+/uy],
  ['symbol', /`[^`\n]*`|\/\*|[\s\S]/uy],
];

const CLOSERS: ReadonlyMap<string, string> = new Map([
  ["'", "'"],
  ['"', '"'],
  ['/*', '*/'],
]);

/** Foreign SQL has no tokens as it is written: only SQLMesh can read it. */
export function tokenize({ text, place, foreign }: SqlTemplate): Tokens {
  if (foreign) return [];
  if (text.length > MAX_SQL_LENGTH) {
    throw new UserError(`This SQL is longer than ${MAX_SQL_LENGTH.toLocaleString('en-US')} characters.`, {
      code: 'limit',
      fix: 'Split it into several models, or move its data to a seed.',
      place,
    });
  }
  const placeOf = placeTracker({ text, place });
  const tokens: Token[] = [];
  let offset = endOfGap(text, 0);
  let before = text.slice(0, offset);
  while (offset < text.length) {
    const [kind, written] = readShape(text, offset);
    const end = offset + written.length;
    const next = endOfGap(text, end);
    const gap = text.slice(end, next);
    const after = next === text.length ? gap : '';
    const token = {
      kind,
      text: written,
      key: keyOf(kind, written),
      before,
      after,
      offset,
      place: placeOf(offset),
      generated: false,
    };
    refuseUnclosed(token);
    tokens.push(token);
    offset = next;
    before = gap;
  }
  return tokens;
}

/** For SQL that is in no file. */
export function tokensOf(text: string): Tokens {
  return tokenize({ text, place: { file: '<statement>', line: 1, column: 1 } });
}

function endOfGap(text: string, start: number): number {
  let end = start;
  GAP.lastIndex = start;
  while (GAP.test(text)) end = GAP.lastIndex;
  return end;
}

function readShape(text: string, offset: number): [TokenKind, string] {
  for (const [kind, shape] of SHAPES) {
    shape.lastIndex = offset;
    if (shape.test(text)) return [kind, text.slice(offset, shape.lastIndex)];
  }
  throw new Error('The last shape matches any character.');
}

function keyOf(kind: TokenKind, text: string): string {
  if (kind === 'word' || kind === 'macro') return text.toUpperCase();
  return kind === 'symbol' ? text : '';
}

function refuseUnclosed({ kind, text, key, place }: Token): void {
  const closer = kind === 'jinja' && !/JINJA_END$/i.test(text) ? 'JINJA_END;' : CLOSERS.get(key);
  if (closer === undefined) return;
  throw new UserError(`This ${text} is never closed.`, {
    code: 'sql',
    fix: `Add the closing ${closer}`,
    place,
  });
}

/** Offsets must be asked for in rising order, so that the text is walked once. */
function placeTracker({ text, place }: SqlTemplate): (offset: number) => Required<Place> {
  let line = place.line;
  let lineStart = 1 - place.column;
  let nextBreak = text.indexOf('\n');
  return (offset) => {
    while (nextBreak !== -1 && nextBreak < offset) {
      line += 1;
      lineStart = nextBreak + 1;
      nextBreak = text.indexOf('\n', lineStart);
    }
    return { file: place.file, line, column: offset - lineStart + 1 };
  };
}
