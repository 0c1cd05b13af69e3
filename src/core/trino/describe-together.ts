import { mapAtOnce } from '../at-once.ts';
import { joinSql, type Sql, sql } from '../sql/fragment.ts';
import type { Column } from '../sql/names.ts';
import { describeQuery } from './describe.ts';
import { QueryError } from './query-error.ts';
import type { Trino } from './trino.ts';

export type Describe = (query: Sql) => Promise<Column[]>;

/** A column between those of two queries. */
const DIVIDER = 'ldk_next_query';

/**
 * A `describeQuery` that puts the queries of one turn of the event loop into one statement, which costs Trino little
 * more than a single one. If that gives no clear answer, each is described alone, `limit` at a time.
 */
export function describeTogether(trino: Trino, limit: number): Describe {
  let waiting: { readonly query: Sql; settle(columns: Promise<Column[]>): void }[] = [];
  const send = async (): Promise<void> => {
    const batch = waiting;
    waiting = [];
    const together = columnsOfEach(
      trino,
      batch.map(({ query }) => query),
    );
    await mapAtOnce([...batch.entries()], limit, async ([index, { query, settle }]) => {
      const columns = together.then((found) => found?.[index] ?? describeQuery(trino, query));
      settle(columns);
      await columns.catch(() => {});
    });
  };
  return (query) =>
    new Promise((settle) => {
      if (waiting.push({ query, settle }) === 1) setImmediate(send);
    });
}

async function columnsOfEach(trino: Trino, queries: readonly Sql[]): Promise<Column[][] | undefined> {
  if (queries.length === 1) return undefined;
  const relations = joinSql(
    queries.map((query) => sql`(\n${query}\n)`),
    `, (SELECT 0 AS ${DIVIDER}), `,
  );
  const result = await trino.query(sql`SELECT * FROM ${relations} LIMIT 0`).catch((error: unknown) => {
    if (!(error instanceof QueryError)) throw error;
  });
  // Trino names an unnamed column by its position.
  if (!result || result.columns.some(({ name }) => /^_col\d+$/.test(name))) return undefined;
  const found: Column[][] = [[]];
  for (const { name, type } of result.columns) {
    if (name === DIVIDER) found.push([]);
    else found.at(-1)?.push({ name, type });
  }
  return found.length === queries.length ? found : undefined;
}
