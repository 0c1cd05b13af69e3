import { UserError } from '../errors.ts';
import { isQueryError } from '../trino/query-error.ts';
import type { Row, Trino } from '../trino/trino.ts';
import type { CompiledQuery, ResultColumn } from './compile.ts';

export interface Answer {
  readonly columns: readonly ResultColumn[];
  readonly rows: readonly Row[];
  /** How many rows there are without the limit and the offset. Set if the query asked. */
  readonly total?: number;
}

/** Throws a UserError that names the key, if the data breaks a grain or a join that the answer relies on. */
export async function answerQuery(trino: Trino, compiled: CompiledQuery): Promise<Answer> {
  const { columns, totalSql } = compiled;
  const pages: (readonly Row[])[] = [];
  for await (const page of answerPages(trino, compiled)) pages.push(page);
  const rows = pages.flat();
  if (totalSql === undefined) return { columns, rows };
  const counted = await trino.query(totalSql).catch((error: unknown) => {
    throw explained(error, compiled);
  });
  return { columns, rows, total: Number(counted.rows[0]?.[0]) };
}

/** The same rows, a page at a time. Leaving the loop early cancels the statement. */
export async function* answerPages(trino: Trino, compiled: CompiledQuery): AsyncIterable<readonly Row[]> {
  try {
    for await (const { rows } of trino.stream(compiled.sql)) yield rows;
  } catch (error) {
    throw explained(error, compiled);
  }
}

function explained(error: unknown, { guards }: CompiledQuery): unknown {
  if (!isQueryError(error, 'GENERIC_USER_ERROR')) return error;
  const guard = guards.find(({ message }) => error.message.startsWith(message));
  return guard ? new UserError(error.message, { place: guard.place, fix: guard.fix, cause: error }) : error;
}
