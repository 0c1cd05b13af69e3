import type { LosslessNumber } from 'lossless-json';
import { UserError } from '../../errors.ts';
import type { Sql } from '../../sql/fragment.ts';
import { dottedName, keywords } from '../../sql/grammar.ts';
import { type Tokens, tokenize } from '../../sql/lexer.ts';
import { toSql } from '../../sql/print.ts';
import { quoteString } from '../../sql/quote.ts';
import { splitTokens } from '../../sql/statements.ts';
import { keyAt } from '../../sql/tree.ts';
import { Refusal } from '../refusal.ts';

type Parameter = string | LosslessNumber | boolean | null;

/** In Trino's grammar, a statement that begins with one of these can hold no other kind of statement. */
const QUERY_STARTS = keywords('SELECT WITH VALUES TABLE');
/** Trino's own. A connector's, such as `system.query`, hand text to the source, where it may write. */
const HARMLESS_TABLE_FUNCTIONS = ['sequence', 'exclude_columns'];
/** The places that put a line and a column in an error take many times the memory of the text. */
const MAX_PLACED_TOKENS = 10_000;
const BIGINT_LIMIT = 2n ** 63n;

/** The statement to send for a client's SQL, which must be one query. Trino itself binds each `?`. */
export function readOnlyStatement(text: string, parameters: readonly Parameter[]): Sql | string {
  const statements = splitTokens(tokenize({ text, place: { file: 'sql', line: 1, column: 1 } }));
  const [tokens] = statements;
  if (!tokens) throw new UserError('`sql` holds no query.', { fix: 'Send one, such as SELECT 1.' });
  if (statements.length > 1) throw refusal(`\`sql\` holds ${statements.length} statements`);
  refuseWriting(tokens);
  const query = toSql(tokens);
  if (parameters.length === 0) return tokens.length > MAX_PLACED_TOKENS ? query.text : query;
  return `EXECUTE IMMEDIATE ${quoteString(query.text)} USING ${parameters.map(literal).join(', ')}`;
}

function refuseWriting(tokens: Tokens): void {
  const first = tokens.find(({ key }) => key !== '(');
  if (!QUERY_STARTS.has(first?.key ?? '')) throw refusal(`\`sql\` begins with ${first?.text.slice(0, 40)}`);
  for (const [index, { kind, key }] of tokens.entries()) {
    // To ldk such a block is one token, while Trino would read the SQL in it.
    if (kind === 'jinja') throw refusal('`sql` has a Jinja block');
    if (key === 'TABLE' && keyAt(tokens, index + 1) === '(') refuseTableFunction(tokens, index + 2);
  }
}

/** `TABLE(…)` holds a function's call or, as an argument of one, a table or a query. */
function refuseTableFunction(tokens: Tokens, start: number): void {
  const parts = dottedName(tokens, start);
  const name = parts.join('.');
  const isTable = parts.length > 0 && keyAt(tokens, start + parts.length * 2 - 1) === ')';
  if (isTable || QUERY_STARTS.has(keyAt(tokens, start)) || HARMLESS_TABLE_FUNCTIONS.includes(name)) return;
  throw refusal(`the table function ${name || tokens[start]?.text} could write to its source`);
}

function refusal(reason: string): Refusal {
  return new Refusal(
    'READ_ONLY',
    `The server is read-only and runs one query at a time, but ${reason}.`,
    'Send one SELECT. `ldk sql` runs any statement.',
  );
}

function literal(value: Parameter): string {
  if (typeof value === 'string') return quoteString(value);
  const text = String(value);
  const isHuge = /^-?\d+$/.test(text) && BigInt(text.replace('-', '')) >= BIGINT_LIMIT;
  return isHuge ? `DECIMAL '${text}'` : text;
}
