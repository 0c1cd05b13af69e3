import { UserError } from '../errors.ts';
import { MAX_SQL_LENGTH, type Token, type Tokens, tokenize } from './lexer.ts';
import { firstToken, flatten, type Node, type Nodes, nest } from './token-groups.ts';

type Composer = (literals: TemplateStringsArray, ...parts: readonly (Nodes | string)[]) => Nodes;

/**
 * A template tag for SQL that stands in for `at`, and takes over its place and the comments before it.
 * Nodes keep their own places. Strings are SQL text: quote names and values first.
 */
export function compose(at: Node): Composer {
  const { place, before } = firstToken(at);
  return (literals, ...parts) => {
    const tokens: Token[] = [];
    let text = '';
    const endText = (): void => {
      for (const token of tokenize({ text, place }))
        tokens.push({ ...token, place, after: '', generated: true });
    };
    for (const [index, literal] of literals.entries()) {
      const part = parts[index] ?? '';
      text += literal;
      if (typeof part === 'string') {
        text += part;
        continue;
      }
      endText();
      flatten(withGap(part, text.endsWith(' ') ? ' ' : ''), tokens);
      text = '';
    }
    endText();

    if (lengthOf(tokens) > MAX_SQL_LENGTH) throw tooLarge(at);
    return withGap(nest(tokens), before);
  };
}

/** `items` with `separator`, which is SQL text, between them. */
export function joinNodes(at: Node, items: readonly Nodes[], separator: string): Nodes {
  const between = withGap(compose(at)`${separator}`, separator.startsWith(' ') ? ' ' : '');
  return items.flatMap((item, index) => (index === 0 ? item : [...between, ...withGap(item, ' ')]));
}

/** The same nodes, with `before` as the layout and comments in front of the first. */
export function withGap(nodes: Nodes, before: string): Nodes {
  const first = nodes[0];
  if (!first || firstToken(first).before === before) return nodes;
  return nodes.with(
    0,
    first.kind === 'group' ? { ...first, open: { ...first.open, before } } : { ...first, before },
  );
}

export function lengthOf(tokens: Tokens): number {
  return tokens.reduce((length, { text }) => length + text.length + 1, 0);
}

export function tooLarge(at: Node): UserError {
  return new UserError(
    `This expands to more than ${MAX_SQL_LENGTH.toLocaleString('en-US')} characters of SQL.`,
    {
      code: 'limit',
      fix: 'Use shorter lists and fewer nested macros, or move the data to a seed.',
      place: firstToken(at).place,
    },
  );
}
