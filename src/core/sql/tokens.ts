import type { SqlTemplate } from './fragment.ts';
import type { Token, Tokens } from './lexer.ts';

export function isName(token: Token | undefined): boolean {
  return token?.kind === 'word' || token?.kind === 'quoted';
}

/** A word or a quoted name as Trino stores it: without quotes, in lower case. */
export function nameOf(token: Token): string {
  return unquote(token).toLowerCase();
}

/** The text inside a string or a quoted name. Any other token's text is returned as it is. */
export function unquote({ text }: Token): string {
  const quote = text[0];
  return quote === "'" || quote === '"' ? text.slice(1, -1).replaceAll(quote + quote, quote) : text;
}

/** The part of `template` from the first to the last of `tokens`, which were read from it. */
export function sliceTemplate(template: SqlTemplate, tokens: Tokens): SqlTemplate {
  const [first, last] = [tokens[0], tokens.at(-1)];
  if (!first || !last) return { text: '', place: template.place };
  return { text: template.text.slice(first.offset, last.offset + last.text.length), place: first.place };
}

/** The text of each comment in a token's `before` or `after`, trimmed and without its markers. */
export function commentsIn(gap: string): string[] {
  return [...gap.matchAll(/--([^\r\n]*)|\/\*([\s\S]*?)\*\//g)].map(([, line, block]) =>
    (line ?? block ?? '').trim(),
  );
}
