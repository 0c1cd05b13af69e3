import { isReserved, isSyntaxWord } from '../../../core/sql/grammar.ts';
import { type Token, tokenize } from '../../../core/sql/lexer.ts';
import { type Child, h } from './dom.ts';

/** A span for each token would make longer SQL slow to draw. */
const MAX_COLOURED_LENGTH = 100_000;

export function sqlBlock(text: string): HTMLElement {
  return h('pre', { class: 'sql' }, text.length > MAX_COLOURED_LENGTH ? text : coloured(text));
}

function coloured(text: string): Child {
  try {
    const tokens = tokenize({ text, place: { file: '', line: 1, column: 1 } });
    return tokens.map((token) => [gap(token.before), word(token), gap(token.after)]);
  } catch {
    // Another dialect may end its strings in another way.
    return text;
  }
}

function gap(text: string): Child {
  return text.trim() ? h('span', { class: 'comment' }, text) : text;
}

function word({ kind, key, text }: Token): Child {
  if (kind === 'word')
    return isReserved(key) || isSyntaxWord(key) ? h('span', { class: 'keyword' }, text) : text;
  if (kind === 'string' || kind === 'number') return h('span', { class: 'literal' }, text);
  return kind === 'macro' || kind === 'pattern' ? h('span', { class: 'macro' }, text) : text;
}
