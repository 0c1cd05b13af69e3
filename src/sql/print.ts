import type { Origin, Sql } from './fragment.ts';
import type { Token, Tokens } from './lexer.ts';

/** Two characters that would be read as one token, or as the start of a comment. */
const FUSING = /^(?:[\p{L}\p{N}_]{2}|--|\/\*|''|""|[xX]'|[<>!=:]=|[-=<]>|::|\|\|)$/u;

/** Word processors leave such spaces behind, and Trino accepts none of them. */
const UNUSUAL_SPACE = /[^\S \t\r\n]/g;

/** Safe to embed in a larger statement: it has no comment at either end and no final `;`. */
export function toSql(tokens: Tokens): Sql {
  let text = '';
  const origins: Origin[] = [];
  const printed = withoutFinalSemicolons(tokens);
  for (const [index, token] of printed.entries()) {
    const start = text.length;
    text += token.text + gapBetween(token, printed[index + 1]);
    origins.push({ start, end: text.length, place: token.place });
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

function gapBetween(left: Token, right: Token | undefined): string {
  if (!right) return '';
  const gap = right.before.replace(UNUSUAL_SPACE, ' ');
  return FUSING.test(left.text.slice(-1) + (gap || right.text).slice(0, 1)) ? ` ${gap}` : gap;
}
