import { UserError } from '../errors.ts';
import type { Token, Tokens } from './lexer.ts';

export const MAX_NESTING = 200;

/** For each bracket, the index of its partner; for any other token, its own index. */
export function pairBrackets(tokens: Tokens): Int32Array {
  const partners = new Int32Array(tokens.length);
  const open: { token: Token; index: number }[] = [];
  for (const [index, token] of tokens.entries()) {
    partners[index] = index;
    if (opens(token)) {
      if (open.push({ token, index }) > MAX_NESTING) throw tooDeep(token);
    } else if (closes(token)) {
      const opener = open.pop();
      if (!opener) throw unpaired(token, 'closes nothing');
      if ((opener.token.key === '(') !== (token.key === ')')) throw unpaired(opener.token, 'is never closed');
      partners[index] = opener.index;
      partners[opener.index] = index;
    }
  }
  const unclosed = open.at(-1);
  if (unclosed) throw unpaired(unclosed.token, 'is never closed');
  return partners;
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

export function opens(token: Token | undefined): boolean {
  return token?.key === '(' || token?.key === '[';
}

export function closes(token: Token | undefined): boolean {
  return token?.key === ')' || token?.key === ']';
}

function unpaired({ text, place }: Token, fault: string): UserError {
  return new UserError(`This ${text} ${fault}.`, {
    fix: 'Add the missing bracket, or remove this one.',
    place,
  });
}

export function tooDeep({ place }: Token): UserError {
  return new UserError(`Brackets and CASE expressions are nested more than ${MAX_NESTING} deep.`, {
    fix: 'Move the inner parts into CTEs or other models.',
    place,
  });
}
