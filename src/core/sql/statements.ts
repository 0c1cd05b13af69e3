import { pairBrackets } from './brackets.ts';
import type { SqlTemplate } from './fragment.ts';
import { type Tokens, tokenize } from './lexer.ts';
import { sliceTemplate } from './tokens.ts';

/** After END, these close a block that BEGIN or CASE did not open. */
const UNCOUNTED_BLOCKS = new Set(['IF', 'LOOP', 'WHILE', 'REPEAT']);

export function splitStatements(template: SqlTemplate): SqlTemplate[] {
  return splitTokens(tokenize(template)).map((tokens) => sliceStatement(template, tokens));
}

/** It starts at its first token, keeps the comments that end it, and has no `;`. */
export function sliceStatement(template: SqlTemplate, statement: Tokens): SqlTemplate {
  const { text, place } = sliceTemplate(template, statement);
  return { text: text + (statement.at(-1)?.after.trimEnd() ?? ''), place };
}

/** The statements in `tokens`, none of them empty. */
export function splitTokens(tokens: Tokens): Tokens[] {
  const partners = pairBrackets(tokens);
  const statements: Tokens[] = [];
  for (let start = 0; start < tokens.length; ) {
    const end = endOfStatement(tokens, partners, start);
    const last = tokens[end - 1];
    if (last && end > start) {
      statements.push([
        ...tokens.slice(start, end - 1),
        { ...last, after: tokens[end]?.before ?? last.after },
      ]);
    }
    start = end + 1;
  }
  return statements;
}

/** The body of a SQL routine has semicolons of its own, between BEGIN and END. */
function endOfStatement(tokens: Tokens, partners: readonly number[], start: number): number {
  let inRoutine = false;
  let blocks = 0;
  for (let index = start; index < tokens.length; index = (partners[index] ?? index) + 1) {
    const key = tokens[index]?.key;
    const previous = tokens[index - 1]?.key;
    if (key === ';' && blocks <= 0) return index;
    if (key === 'RETURNS' && previous === ')') inRoutine ||= hasFunction(tokens, partners, index - 1);
    if (!inRoutine || previous === '.') continue;
    if (key === 'BEGIN' || (key === 'CASE' && previous !== 'END')) blocks += 1;
    if (key === 'END' && !UNCOUNTED_BLOCKS.has(tokens[index + 1]?.key ?? '')) blocks -= 1;
  }
  return tokens.length;
}

/** Whether the brackets that end at `close` follow `FUNCTION [catalog.schema.]name`. */
function hasFunction(tokens: Tokens, partners: readonly number[], close: number): boolean {
  const open = partners[close] ?? close;
  return [2, 4, 6].some((distance) => tokens[open - distance]?.key === 'FUNCTION');
}
