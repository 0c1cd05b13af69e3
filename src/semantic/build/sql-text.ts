import { UserError } from '../../core/errors.ts';
import { columnStarts } from '../../core/sql/column-references.ts';
import { toTrino } from '../../core/sql/dialect/to-trino.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { isIdentifier } from '../../core/sql/grammar.ts';
import { type Token, type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { toSql } from '../../core/sql/print.ts';
import { firstToken, flatten, keyAt, type Node, type Nodes, nest } from '../../core/sql/token-groups.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';

// The SQL of a semantic file: Trino's, with `{model.member}` for a column or a measure.

const MAX_LENGTH = 20_000;

/** One or two lower-case parts. A `braced` name must exist. Any other may be a word of SQL instead. */
export interface Name {
  readonly parts: readonly string[];
  readonly braced: boolean;
  readonly place: Token['place'];
}

/** Gives what replaces the nodes from `index`, and how many they are. */
type Replacer<Part> = (nodes: Nodes, index: number) => readonly [Part, number] | undefined;

export function readSql(template: SqlTemplate): Nodes {
  const { place } = template;
  if (template.text.length > MAX_LENGTH) {
    throw new UserError(`This expression is longer than ${MAX_LENGTH.toLocaleString('en-US')} characters.`, {
      code: 'semantic-model',
      place,
      fix: 'Compute it in the model, as a column.',
    });
  }
  const tokens = tokenize(template);
  if (tokens.length === 0)
    throw new UserError('This expression is empty.', {
      code: 'semantic-model',
      place,
      fix: 'Write its SQL.',
    });
  for (const [index, token] of tokens.entries()) if (tokens[index - 1]?.key !== '.') refuseForeign(token);
  const inTrino = flatten(toTrino(nest(foldBraces(tokens)), { stage: 'evaluating', executionTime: 0 }));
  const starts = columnStarts(inTrino);
  return nest(inTrino.map((token, index) => (starts.has(index) ? { ...token, startsColumn: true } : token)));
}

function refuseForeign({ kind, key, text, place }: Token): void {
  const isMacro = ['macro', 'pattern', 'jinja'].includes(kind);
  if (!isMacro && key !== 'SELECT' && key !== ';') return;
  const what = isMacro ? `a macro (${text})` : key === ';' ? 'a semicolon' : 'a subquery';
  throw new UserError(`A semantic expression cannot hold ${what}.`, {
    code: 'semantic-model',
    place,
    fix: key === ';' ? 'Remove it.' : 'Compute the value in the model, as a column.',
  });
}

/** Each `{…}` becomes one quoted name, so that the dialect's rewrites treat it as the value that it is. */
function foldBraces(tokens: Tokens): Tokens {
  const folded: Token[] = [];
  for (let index = 0; index < tokens.length; index += 1) {
    const token = tokens[index] as Token;
    if (token.key !== '{') {
      folded.push(token);
      continue;
    }
    const isDotted = keyAt(tokens, index + 2) === '.';
    const parts = isDotted ? [tokens[index + 1], tokens[index + 3]] : [tokens[index + 1]];
    index += isDotted ? 4 : 2;
    if (!parts.every(isName) || keyAt(tokens, index) !== '}') {
      throw new UserError('This is not a reference to a column or a measure.', {
        code: 'semantic-model',
        place: token.place,
        fix: 'Write it as {model.name}.',
      });
    }
    folded.push({ ...token, kind: 'quoted', key: '', text: JSON.stringify((parts as Token[]).map(nameOf)) });
  }
  return folded;
}

/** The name of a member that may start at `index`. */
export function nameAt(nodes: Nodes, index: number): Name | undefined {
  const token = nodes[index];
  if (!isIdentifier(token)) return undefined;
  const { place } = token;
  if (token.kind === 'quoted' && token.text.startsWith('['))
    return { parts: JSON.parse(token.text) as string[], braced: true, place };
  if (!('startsColumn' in token)) return undefined;
  const field = keyAt(nodes, index + 1) === '.' ? nodes[index + 2] : undefined;
  const parts = field && field.kind !== 'group' && isName(field) ? [token, field] : [token];
  return { parts: parts.map(nameOf), braced: false, place };
}

/** The SQL as text on one line, with no comments, cut wherever `replace` gives a part. */
export function cutSql<Part>(nodes: Nodes, replace: Replacer<Part>): (string | Part)[] {
  const pieces: (Token[] | { readonly part: Part; readonly before: string })[] = [];
  const keep = (token: Token): void => {
    const last = pieces.at(-1);
    const tidied = { ...token, before: token.before && ' ' };
    if (Array.isArray(last)) last.push(tidied);
    else pieces.push([tidied]);
  };
  const walk = (level: Nodes): void => {
    for (let index = 0; index < level.length; index += 1) {
      const node = level[index] as Node;
      const found = replace(level, index);
      if (found) {
        pieces.push({ part: found[0], before: firstToken(node).before });
        index += found[1] - 1;
      } else if (node.kind === 'group') {
        keep(node.open);
        walk(node.nodes);
        keep(node.close);
      } else keep(node);
    }
  };
  walk(nodes);
  return pieces.flatMap((piece, index): (string | Part)[] => {
    if (!Array.isArray(piece))
      return index > 0 && !Array.isArray(pieces[index - 1]) ? [' ', piece.part] : [piece.part];
    const next = pieces[index + 1];
    const lead = index > 0 && (piece[0]?.before || piece[0]?.kind !== 'symbol');
    const trail = next && !Array.isArray(next) && (next.before || piece.at(-1)?.kind !== 'symbol');
    return [`${lead ? ' ' : ''}${toSql(piece).text}${trail ? ' ' : ''}`];
  });
}
