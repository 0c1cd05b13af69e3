import { inspect } from 'node:util';
import { UserError } from '../../core/errors.ts';
import type { Token } from '../../core/sql/lexer.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import { keyAt, type Nodes, nest } from '../../core/sql/token-groups.ts';
import { count } from '../../core/words.ts';
import type { Parameter } from './api.ts';

const MAX_DEPTH = 32;

/** One statement, with no semicolon, and a literal for each `?` that is outside strings, names and comments. */
export function bindParameters(sql: string, parameters: readonly Parameter[]): string {
  const statements = splitTokens(tokensOf(sql));
  const [tokens] = statements;
  if (!tokens || statements.length > 1) {
    throw new UserError(`query takes one statement, and was given ${statements.length}.`, {
      code: 'usage',
      fix: 'Call it once for each.',
    });
  }
  // The marks of a prepared statement are for its EXECUTE.
  const marks = tokens[0]?.key === 'PREPARE' ? [] : marksIn(nest(tokens));
  if (marks.length !== parameters.length) {
    throw new UserError(
      `The statement has ${count(marks.length, 'question mark')}, and was given ${count(parameters.length, 'value')}.`,
      { code: 'usage', fix: 'Pass an array with one value for each.' },
    );
  }
  const literals = new Map(marks.map((mark, index) => [mark, ` ${literalOf(parameters[index], 0)} `]));
  return tokens.map((token) => token.before + (literals.get(token) ?? token.text)).join('');
}

/** In MATCH_RECOGNIZE's `PATTERN (a b?)`, a question mark is a quantifier. */
function marksIn(nodes: Nodes): Token[] {
  return nodes.flatMap((node, index) => {
    if (node.kind !== 'group') return node.key === '?' ? [node] : [];
    return node.key === '(' && keyAt(nodes, index - 1) === 'PATTERN' ? [] : marksIn(node.nodes);
  });
}

function literalOf(value: unknown, depth: number): string {
  if (value === null) return 'NULL';
  if (typeof value === 'string') return quoteString(value);
  if (typeof value === 'boolean' || typeof value === 'bigint') return String(value);
  if (typeof value === 'number') {
    if (Object.is(value, -0)) return "DOUBLE '-0.0'";
    // With an exponent it is a DOUBLE, as it is in JavaScript.
    if (Number.isFinite(value)) return Number.isSafeInteger(value) ? String(value) : value.toExponential();
    return `DOUBLE '${value}'`;
  }
  if (value instanceof Date && !Number.isNaN(value.getTime()))
    return `TIMESTAMP '${value.toISOString().replace('T', ' ').replace('Z', ' UTC')}'`;
  if (value instanceof Uint8Array) return `X'${Buffer.from(value).toString('hex')}'`;
  if (Array.isArray(value) && depth < MAX_DEPTH)
    return `ARRAY[${Array.from(value, (item) => literalOf(item, depth + 1)).join(', ')}]`;
  throw new UserError(`${inspect(value, { depth: 0 })} cannot be a statement's parameter.`, {
    code: 'usage',
    fix: 'Give text, a number, a bigint, a boolean, a Date, bytes, null, or an array of those.',
  });
}
