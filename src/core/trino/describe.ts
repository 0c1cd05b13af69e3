import { type Sql, sql } from '../sql/fragment.ts';
import { type Column, quoteColumns } from '../sql/names.ts';
import { isQueryError } from './query-error.ts';
import type { Trino } from './trino.ts';

/** The names and exact types of a query's columns, without reading a row. An unnamed column has the name ''. */
export async function describeQuery(trino: Trino, query: Sql): Promise<Column[]> {
  const columns = await describeAsSubquery(trino, query).catch((error: unknown) => {
    if (!isQueryError(error, 'SYNTAX_ERROR')) throw error;
    return describeAsStatement(trino, query);
  });
  return columns.map(({ name, type }, index) => {
    const madeUp = name === `_col${index}` && !query.text.includes(name);
    return { name: madeUp ? '' : name, type };
  });
}

/**
 * `query` as what a FROM reads, given its `columns`. Trino cannot find a column by a name that lower-casing
 * lengthens, such as İd, so then they are all named again by position, in lower case.
 */
export function asSubquery(query: Sql, columns: readonly Column[]): Sql {
  if (columns.every(({ name }) => name.toLowerCase().length === name.length)) return sql`(\n${query}\n)`;
  const renamed = columns.map(({ name }, index) => ({ name: name.toLowerCase() || `_col${index}` }));
  return sql`(\n${query}\n) AS renamed (${quoteColumns(renamed)})`;
}

/** Trino plans LIMIT 0 as an empty list of values. Unlike a prepared statement, it need not fit in a header. */
async function describeAsSubquery(trino: Trino, query: Sql): Promise<readonly Column[]> {
  return (await trino.query(sql`SELECT * FROM (\n${query}\n) LIMIT 0`)).columns;
}

/** For WITH FUNCTION, which cannot be nested, and for syntax errors, which must not blame our brackets. */
async function describeAsStatement(trino: Trino, query: Sql): Promise<readonly Column[]> {
  // PREPARE reformats the text, so errors are sought first, while positions still hold.
  await trino.query(sql`EXPLAIN (TYPE VALIDATE)\n${query}`);
  const session = trino.withSession({});
  await session.query(sql`PREPARE described FROM\n${query}`);
  const { rows } = await session.query('DESCRIBE OUTPUT described');
  return rows.map(([name, , , , type]) => ({ name: String(name), type: String(type) }));
}
