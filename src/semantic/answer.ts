import { UserError } from '../core/errors.ts';
import { isQueryError } from '../core/trino/query-error.ts';
import type { Row, Trino } from '../core/trino/trino.ts';
import { count } from '../core/words.ts';
import type { CompiledQuery, ResultColumn } from './compile.ts';
import { MAX_LIMIT } from './query.ts';

export interface Answer {
  readonly columns: readonly ResultColumn[];
  readonly rows: readonly Row[];
  /** How many rows there are without the limit and the offset. Set if the query asked. */
  readonly total?: number;
  /** Whether rows are missing that no limit of the user's left out. */
  readonly hasMore: boolean;
  /** What a reader of the rows must know. Every interface passes these on. */
  readonly warnings: readonly string[];
  /** Those that it was read from. */
  readonly rollups: readonly string[];
}

export const HOW_TO_GET_MORE = `Give a \`limit\` of up to ${count(MAX_LIMIT, 'row')} and page with \`offset\`, or use \`ldk query\`, which gives every row.`;

/** Throws a UserError that names the key, if the data breaks a grain or a join that the answer relies on. */
export async function answerQuery(trino: Trino, compiled: CompiledQuery): Promise<Answer> {
  const { columns, rollups, totalSql, properties, cutAt = Infinity } = compiled;
  const pages: (readonly Row[])[] = [];
  for await (const page of answerPages(trino, compiled)) pages.push(page);
  const rows = pages.flat();
  const hasMore = rows.length > cutAt;
  const cut = hasMore ? [`There are more than these ${count(cutAt, 'row')}. ${HOW_TO_GET_MORE}`] : [];
  const answer = {
    columns,
    rows: rows.slice(0, cutAt),
    hasMore,
    rollups,
    warnings: [...compiled.warnings, ...cut],
  };
  if (totalSql === undefined) return answer;
  const counted = await trino
    .withSession({ properties })
    .query(totalSql)
    .catch((error: unknown) => {
      throw explained(error, compiled);
    });
  return { ...answer, total: Number(counted.rows[0]?.[0]) };
}

/** The same rows, a page at a time. Leaving the loop early cancels the statement. */
export async function* answerPages(trino: Trino, compiled: CompiledQuery): AsyncIterable<readonly Row[]> {
  const { sql, properties } = compiled;
  try {
    for await (const { rows } of trino.withSession({ properties }).stream(sql)) yield rows;
  } catch (error) {
    throw explained(error, compiled);
  }
}

export function explained(error: unknown, { guards }: Pick<CompiledQuery, 'guards'>): unknown {
  if (!isQueryError(error, 'GENERIC_USER_ERROR')) return error;
  const guard = guards.find(({ message }) => error.message.startsWith(message));
  return guard
    ? new UserError(error.message, {
        code: guard.code ?? 'broken-key',
        place: guard.place,
        fix: guard.fix,
        cause: error,
      })
    : error;
}
