import { type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import type { Trino } from '../../core/trino/trino.ts';

export interface CommentedTable {
  readonly name: TableName;
  /** Empty when it has none. */
  readonly comment: string;
}

/** Every table and view in the schemas of `near`, by key, in one query. */
export async function tableComments(
  trino: Trino,
  near: readonly TableName[],
): Promise<Map<string, CommentedTable>> {
  if (near.length === 0) return new Map();
  // Trino narrows this table by equality only: a list would make it read every table of the catalog.
  const selects = near.map(
    ({ catalog, schema }) => `SELECT catalog_name, schema_name, table_name, comment
FROM system.metadata.table_comments WHERE catalog_name = ${quoteString(catalog)} AND schema_name = ${quoteString(schema)}`,
  );
  const { rows } = await trino.query([...new Set(selects)].join('\nUNION ALL\n'));
  return new Map(
    rows.map(([catalog, schema, table, comment]) => {
      const name = { catalog: String(catalog), schema: String(schema), table: String(table) };
      return [tableKey(name), { name, comment: String(comment ?? '') }];
    }),
  );
}
