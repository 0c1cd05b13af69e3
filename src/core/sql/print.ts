import type { Origin, Sql } from './fragment.ts';
import type { Token, Tokens } from './lexer.ts';

/** Two characters that would be read as one token, or as the start of a comment. */
const FUSING = /^(?:[\p{L}\p{N}_]{2}|--|\/\*|''|""|[xX]'|[<>!=:]=|[-=<]>|::|\|\|)$/u;

/** Word processors leave such spaces behind, and Trino accepts none of them. */
const UNUSUAL_SPACE = /[^\S \t\r\n]/g;

/**
 * Safe to embed in a larger statement: it has no comment at either end and no final `;`.
 * A token in `replacements` is printed as that SQL, which points at the token unless it has origins of its own.
 */
export function toSql(tokens: Tokens, replacements?: ReadonlyMap<Token, Sql | string>): Sql {
  let text = '';
  let lastCharacter = '';
  const origins: Origin[] = [];
  const printed = withoutFinalSemicolons(tokens);
  for (const [index, token] of printed.entries()) {
    const shift = text.length;
    const replacement = replacements?.get(token) ?? token.text;
    const written = typeof replacement === 'string' ? replacement : replacement.text;
    const next = printed[index + 1];
    lastCharacter = written.at(-1) ?? lastCharacter;
    text += written + (next ? gapBetween(lastCharacter, next) : '');
    let start = shift;
    for (const inner of typeof replacement === 'string' ? [] : replacement.origins) {
      if (start < shift + inner.start) origins.push({ start, end: shift + inner.start, place: token.place });
      origins.push({ start: shift + inner.start, end: shift + inner.end, place: inner.place });
      start = shift + inner.end;
    }
    if (start < text.length) origins.push({ start, end: text.length, place: token.place });
  }
  return { text, origins };
}

/** The same for texts that differ only in comments, layout and the case of unquoted words. */
export function canonicalText(tokens: Tokens): string {
  return withoutFinalSemicolons(tokens)
    .map(({ key, text }) => (key === '' ? text : text.toLowerCase()))
    .join(' ');
}

function withoutFinalSemicolons(tokens: Tokens): Tokens {
  return tokens.slice(0, tokens.findLastIndex(({ key }) => key !== ';') + 1);
}

function gapBetween(lastCharacter: string, right: Token): string {
  const gap = right.before.replace(UNUSUAL_SPACE, ' ');
  return FUSING.test(lastCharacter + (gap || right.text).slice(0, 1)) ? ` ${gap}` : gap;
}
