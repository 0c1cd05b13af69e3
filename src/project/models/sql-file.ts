import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { type Token, type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { sliceStatement, splitTokens } from '../../core/sql/statements.ts';
import { lastToken, nest } from '../../core/sql/token-groups.ts';
import { readTextFile } from '../files/text-file.ts';

export interface Statement {
  readonly first: Token;
  readonly tokens: Tokens;
  /** With the comments that end it, since they may describe a column. */
  readonly template: SqlTemplate;
}

const QUERY_STARTS = new Set(['SELECT', 'WITH', 'VALUES', 'TABLE', '(', '@WITH']);

export function readStatements(root: string, file: string): Statement[] {
  return statementsIn(file, readTextFile(root, file));
}

export function statementsIn(file: string, text: string): Statement[] {
  const source = { text, place: { file, line: 1, column: 1 } };
  return splitTokens(tokenize(source)).map((tokens) => ({
    first: tokens[0] as Token,
    tokens,
    template: sliceStatement(source, tokens),
  }));
}

/** Whether it is `MODEL (...)` or `AUDIT (...)`. */
export function isHeader({ first, tokens }: Statement, keyword: 'MODEL' | 'AUDIT'): boolean {
  const [, properties, more] = first.key === keyword ? nest(tokens, 'brackets') : [];
  if (properties?.key !== '(') return false;
  if (!more) return true;
  throw new UserError(`A semicolon is missing after ${keyword} (…).`, {
    code: 'model',
    place: lastToken(properties).place,
    fix: 'Add ; after the closing bracket.',
  });
}

export function isQuery({ first }: Statement): boolean {
  return QUERY_STARTS.has(first.key) || (first.kind === 'jinja' && /^JINJA_QUERY/i.test(first.text));
}

export function isDefinition({ first }: Statement): boolean {
  return first.key === '@DEF';
}
