import { UserError } from '../../core/errors.ts';
import { pairBrackets } from '../../core/sql/brackets.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type Token, type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { sliceStatement, splitTokens } from '../../core/sql/statements.ts';
import { readTextFile } from '../files/text-file.ts';

export interface Statement {
  readonly first: Token;
  readonly tokens: Tokens;
  /** With the comments that end it, since they may describe a column. */
  readonly template: SqlTemplate;
}

const QUERY_STARTS = new Set(['SELECT', 'WITH', 'VALUES', 'TABLE', '(', '@WITH']);

export function readStatements(root: string, file: string): Statement[] {
  const source = { text: readTextFile(root, file), place: { file, line: 1, column: 1 } };
  return splitTokens(tokenize(source)).map((tokens) => ({
    first: tokens[0] as Token,
    tokens,
    template: sliceStatement(source, tokens),
  }));
}

/** Whether it is `MODEL (...)` or `AUDIT (...)`. */
export function isHeader({ first, tokens }: Statement, keyword: 'MODEL' | 'AUDIT'): boolean {
  if (first.key !== keyword || tokens[1]?.key !== '(') return false;
  const close = pairBrackets(tokens)[1] ?? 1;
  if (close === tokens.length - 1) return true;
  throw new UserError(`A semicolon is missing after ${keyword} (…).`, {
    code: 'model',
    place: tokens[close]?.place,
    fix: 'Add ; after the closing bracket.',
  });
}

export function isQuery({ first }: Statement): boolean {
  return QUERY_STARTS.has(first.key) || (first.kind === 'jinja' && /^JINJA_QUERY/i.test(first.text));
}

export function isDefinition({ first }: Statement): boolean {
  return first.key === '@DEF';
}
