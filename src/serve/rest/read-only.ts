import type { LosslessNumber } from 'lossless-json';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import { keywords } from '../../core/sql/grammar.ts';
import { type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { toSql } from '../../core/sql/print.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { writeRisk } from '../../core/sql/read-only.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import { Refusal } from '../refusal.ts';

type Parameter = string | LosslessNumber | boolean | null;

/** Other statements are refused even if they only read, since some change the session that all clients share. */
export const QUERY_STARTS = keywords('SELECT WITH VALUES TABLE');
/** The places that put a line and a column in an error take many times the memory of the text. */
const MAX_PLACED_TOKENS = 10_000;
const BIGINT_LIMIT = 2n ** 63n;

/** The statement to send for a client's SQL, which must be one query. Trino itself binds each `?`. */
export function readOnlyStatement(
  text: string,
  parameters: readonly Parameter[],
  starts: ReadonlySet<string> = QUERY_STARTS,
): Sql | string {
  const statements = splitTokens(tokenize({ text, place: { file: 'sql', line: 1, column: 1 } }));
  const [tokens] = statements;
  if (!tokens)
    throw new UserError('`sql` holds no query.', { code: 'request', fix: 'Send one, such as SELECT 1.' });
  if (statements.length > 1) throw refusal(`there are ${statements.length} statements`);
  refuseWriting(tokens, starts);
  const query = toSql(tokens);
  if (parameters.length === 0) return tokens.length > MAX_PLACED_TOKENS ? query.text : query;
  return `EXECUTE IMMEDIATE ${quoteString(query.text)} USING ${parameters.map(literal).join(', ')}`;
}

function refuseWriting(tokens: Tokens, starts: ReadonlySet<string>): void {
  const first = tokens.find(({ key }) => key !== '(');
  if (!starts.has(first?.key ?? '')) throw refusal(`this begins with ${first?.text.slice(0, 40)}`);
  const risk = writeRisk(tokens);
  if (risk?.cause === 'tableFunction')
    throw refusal(`the table function ${risk.name} could write to its source`);
  if (risk?.cause === 'statement') throw refusal(`this would run ${risk.at?.text.slice(0, 40)}`);
  if (!risk) return;
  throw new Refusal(
    'QUERY_FAILED',
    `The server is read-only and runs only what it can parse, which ends at ${risk.at?.text.slice(0, 40)}.`,
    'Correct the query. `ldk sql` runs any statement.',
    { place: risk.at?.place, details: ['SYNTAX_ERROR'] },
  );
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
  // Without an exponent it would be a decimal, whose zero has no sign.
  if (/^-0\.0+$/.test(text)) return `${text}e0`;
  const isHuge = /^-?\d+$/.test(text) && BigInt(text.replace('-', '')) >= BIGINT_LIMIT;
  return isHuge ? `DECIMAL '${text}'` : text;
}
