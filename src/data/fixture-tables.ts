import { type TableName, tableKey } from '../sql/names.ts';
import { quoteString } from '../sql/quote.ts';
import type { Trino } from '../trino/trino.ts';

/** A table or view in a schema that has fixtures. */
export interface ExistingTable {
  readonly name: TableName;
  /** The fixture's version, or STAGING. Absent unless this project made the table. */
  readonly version: string | undefined;
}

export const STAGING = 'staging';

/** The comment is written in the same commit as the rows, so it can never describe other rows. */
export function fixtureComment(projectId: string, version: string): string {
  return `ldk fixture ${projectId} ${version}`;
}

/** By key, in one query. */
export async function tablesBeside(
  trino: Trino,
  projectId: string,
  names: readonly TableName[],
): Promise<Map<string, ExistingTable>> {
  if (names.length === 0) return new Map();
  // Trino narrows this table by equality only: a list would make it read every table of the catalog.
  const selects = names.map(
    ({ catalog, schema }) => `SELECT catalog_name, schema_name, table_name, comment
FROM system.metadata.table_comments WHERE catalog_name = ${quoteString(catalog)} AND schema_name = ${quoteString(schema)}`,
  );
  const { rows } = await trino.query([...new Set(selects)].join('\nUNION ALL\n'));
  const mark = fixtureComment(projectId, '');
  return new Map(
    rows.map(([catalog, schema, table, comment]) => {
      const name = { catalog: String(catalog), schema: String(schema), table: String(table) };
      const version = String(comment).startsWith(mark) ? String(comment).slice(mark.length) : undefined;
      return [tableKey(name), { name, version }];
    }),
  );
}
