import type { Token, Tokens } from './lexer.ts';

/** One of the grammar's tokens, made of ldk's from `start` up to `end`. */
export interface TypedToken {
  readonly type: number;
  readonly start: number;
  readonly end: number;
}

const END_OF_INPUT = -1;
/** The brackets of a row pattern's exclusion, which ldk's lexer reads as two symbols each. */
const PAIRS = ['{-', '-}'];
const NUMBERS: readonly (readonly [string, RegExp])[] = [
  ['INTEGER_VALUE', /^(?:[\d_]+|0x[\da-f_]+|0o[0-7_]+|0b[01_]+)$/i],
  ['DECIMAL_VALUE', /^[\d_.]+$/],
  ['DOUBLE_VALUE', /^[\d_.]+e[+-]?\d+$/i],
];
const STRINGS: Readonly<Record<string, string>> = {
  U: 'UNICODE_STRING',
  X: 'BINARY_LITERAL',
  $: 'DOLLAR_STRING',
};

/** `types` has the grammar's tokens by name, and its keywords and symbols also by their text in quotes. */
export function typeTokens(tokens: Tokens, types: ReadonlyMap<string, number>): TypedToken[] {
  const typed: TypedToken[] = [];
  for (let start = 0, token = tokens[0]; token; token = tokens[start]) {
    const next = tokens[start + 1];
    const pair = PAIRS.find((text) => next?.before === '' && text === token.key + next.key);
    const type = types.get(`'${pair ?? token.key}'`) ?? types.get(typeName(token)) ?? 0;
    const end = start + (pair ? 2 : 1);
    typed.push({ type, start, end });
    start = end;
  }
  return [...typed, { type: END_OF_INPUT, start: tokens.length, end: tokens.length }];
}

function typeName({ kind, text }: Token): string {
  if (kind === 'word') return 'IDENTIFIER';
  if (kind === 'quoted') return 'QUOTED_IDENTIFIER';
  if (kind === 'string') return STRINGS[text.charAt(0).toUpperCase()] ?? 'STRING';
  if (text === '<>' || text === '!=') return 'NEQ';
  return (kind === 'number' && NUMBERS.find(([, shape]) => shape.test(text))?.[0]) || 'UNRECOGNIZED';
}
