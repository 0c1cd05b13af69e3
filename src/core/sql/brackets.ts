import { UserError } from '../errors.ts';
import type { Token, Tokens } from './lexer.ts';

export const MAX_NESTING = 200;

/** For each bracket, the index of its partner; for any other token, its own index. */
export function pairBrackets(tokens: Tokens): readonly number[] {
  const partners: number[] = [];
  const open: number[] = [];
  for (const token of tokens) {
    const index = partners.length;
    partners.push(index);
    if (opens(token) && open.push(index) > MAX_NESTING) throw tooDeep(token);
    if (!closes(token)) continue;
    const opener = open.pop() ?? -1;
    checkPair(tokens[opener], token);
    partners[index] = opener;
    partners[opener] = index;
  }
  const unclosed = tokens[open.at(-1) ?? tokens.length];
  if (unclosed) throw neverClosed(unclosed);
  return partners;
}

/** Returns `opener`, once it is known that `closer` can close it. */
export function checkPair(opener: Token | undefined, closer: Token): Token {
  if (!opener) throw unpaired(closer, 'closes nothing');
  if ((opener.key === '(') !== (closer.key === ')')) throw neverClosed(opener);
  return opener;
}

/** Splits at the commas outside brackets. A trailing comma adds no item. */
export function splitAtCommas(tokens: Tokens): Tokens[] {
  const items: Tokens[] = [];
  let depth = 0;
  let start = 0;
  for (const [index, token] of tokens.entries()) {
    if (opens(token)) depth += 1;
    else if (closes(token)) depth -= 1;
    else if (token.key === ',' && depth === 0) {
      items.push(tokens.slice(start, index));
      start = index + 1;
    }
  }
  return start < tokens.length ? [...items, tokens.slice(start)] : items;
}

/** A list is `(a, b)`, `[a, b]`, `ARRAY[a, b]`, or one item with no brackets. */
export function insideList(tokens: Tokens): Tokens {
  return bracketed(tokens[0]?.key === 'ARRAY' ? tokens.slice(1) : tokens) ?? tokens;
}

/** What is inside, if one pair of brackets encloses all of `tokens`. */
export function bracketed(tokens: Tokens): Tokens | undefined {
  const enclosed = opens(tokens[0]) && closes(tokens.at(-1)) && pairBrackets(tokens)[0] === tokens.length - 1;
  return enclosed ? tokens.slice(1, -1) : undefined;
}

export function opens(token: Token | undefined): boolean {
  return token?.key === '(' || token?.key === '[';
}

export function closes(token: Token | undefined): boolean {
  return token?.key === ')' || token?.key === ']';
}

export function neverClosed(opener: Token): UserError {
  return unpaired(opener, 'is never closed');
}

function unpaired({ text, place }: Token, fault: string): UserError {
  return new UserError(`This ${text} ${fault}.`, {
    code: 'sql',
    fix: 'Add the missing bracket, or remove this one.',
    place,
  });
}

export function tooDeep({ place }: Token): UserError {
  return new UserError(`Brackets and CASE expressions are nested more than ${MAX_NESTING} deep.`, {
    code: 'limit',
    fix: 'Move the inner parts into CTEs or other models.',
    place,
  });
}
