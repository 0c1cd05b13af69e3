import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import { type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { writeRisk } from '../../core/sql/read-only.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import type { Result, Value } from '../../core/trino/trino.ts';
import { loadEnvironment } from '../../project/config/environment.ts';
import { pythonFor } from '../../project/python/child.ts';
import { secretMask } from '../../project/python/faults.ts';
import { sqlMask } from '../../project/secrets.ts';
import type { Workspace } from '../workspace.ts';

/** What a Python model or a signal reaches of ldk. */
export interface Reader extends Pick<Workspace, 'config' | 'trino' | 'progress' | 'signal'> {
  /** Puts the right tables in place of those that a query names. */
  readonly bind: (query: Tokens) => Sql;
}

/** A page with no rows is the last. */
type Page =
  { readonly columns: readonly Column[]; readonly rows: readonly unknown[] } | { readonly fault: string };

/** A model may compute for long between two of its DataFrames or queries. */
const SILENCE_SECONDS = 3600;
/** Those that change the session only read too, but would change what later statements mean. */
const READING = ['SELECT', 'WITH', 'VALUES', 'TABLE', '(', 'SHOW', 'DESCRIBE', 'DESC'];

/** Calls the user's Python, and answers its queries a page at a time. */
export async function callWithReader<T>(
  call: string,
  args: { readonly file: string; readonly [name: string]: unknown },
  reader: Reader,
): Promise<T> {
  const { config, progress } = reader;
  const { root } = config;
  let pages: AsyncIterator<Result> | undefined;
  const answer = async (question: unknown): Promise<Page | undefined> => {
    const { query, printed } = question as { readonly query?: string; readonly printed?: string };
    if (printed !== undefined) {
      for (const line of secretMask(root)(sqlMask(config)(printed)).split('\n'))
        progress.note(`${args.file}: ${line}`);
      return undefined;
    }
    try {
      if (query !== undefined) {
        await pages?.return?.();
        pages = reader.trino.stream(boundQuery(query, reader))[Symbol.asyncIterator]();
      }
      return await nextPage(pages);
    } catch (error) {
      // Python raises it, so that it shows at the line that made the query.
      if (
        !(error instanceof UserError) ||
        !['query-failed', 'model', 'unit-test', 'sql'].includes(error.code)
      )
        throw error;
      return {
        fault: [error.message, error.code === 'query-failed' ? `Trino was sent: ${query}` : error.fix].join(
          '\n',
        ),
      };
    }
  };
  try {
    return await pythonFor(root).call<T>(call, args, {
      answer,
      signal: reader.signal,
      silenceMs: (Number(loadEnvironment(root).LDK_PYTHON_TIMEOUT) || SILENCE_SECONDS) * 1000,
    });
  } finally {
    await pages?.return?.();
  }
}

/** Refuses anything that may write. */
export function boundQuery(text: string, { bind }: Reader): Sql {
  const [statement = [], second] = splitTokens(tokensOf(text));
  const risk = writeRisk(statement);
  if (!second && !risk && READING.includes(statement[0]?.key ?? '')) return bind(statement);
  throw new UserError(
    risk?.cause === 'unparsed'
      ? `Trino's grammar stops at ${risk.at?.text ?? 'the end'} in this query: ${text}`
      : `Python may send only one query that reads, and this is something else: ${text}`,
    {
      code: 'model',
      fix:
        risk?.cause === 'unparsed'
          ? 'Correct the query.'
          : "Return the rows, or move the statement to the model's pre_statements or post_statements.",
    },
  );
}

async function nextPage(pages: AsyncIterator<Result> | undefined): Promise<Page> {
  let columns: readonly Column[] = [];
  for (let next = await pages?.next(); next && !next.done; next = await pages?.next()) {
    if (next.value.columns.length > 0) columns = next.value.columns;
    if (next.value.rows.length > 0) return { columns, rows: next.value.rows.map(asJson) };
  }
  return { columns, rows: [] };
}

/** Python reads a BIGINT from its digits. */
function asJson(value: Value): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(asJson);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asJson(item)]));
}
