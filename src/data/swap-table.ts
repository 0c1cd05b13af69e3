import { UserError } from '../errors.ts';
import type { Fixture } from '../project/fixtures.ts';
import { type Sql, sql } from '../sql/fragment.ts';
import { quoteTable, type TableName } from '../sql/names.ts';
import { quoteIdentifier, quoteString } from '../sql/quote.ts';
import { isQueryError } from '../trino/query-error.ts';
import type { Trino } from '../trino/trino.ts';
import { dropTable, type Replacement, stagingBeside } from './replace-table.ts';

const LONGEST_NAME_BYTES = 63;

/** One statement's worth of a table's rows. */
export interface Rows {
  readonly select: Sql | string;
  readonly rows: number;
}

/** PostgreSQL would cut such a name short without a word. */
export function refuseLongNames(fixtures: readonly Fixture[]): void {
  const long = fixtures.find(({ name }) => Buffer.byteLength(name.table) > LONGEST_NAME_BYTES);
  if (!long) return;
  throw new UserError(`PostgreSQL takes table names of up to ${LONGEST_NAME_BYTES} bytes.`, {
    place: { file: long.path },
    fix: 'Give the file a shorter name.',
  });
}

/** For PostgreSQL, where Trino has no CREATE OR REPLACE: fills a staging table, which then takes the name. */
export async function swapInTable(
  trino: Trino,
  batches: AsyncIterable<Rows> | Iterable<Rows>,
  { table, comment, stagingComment, onRows }: Replacement,
): Promise<void> {
  const staging = stagingBeside(table);
  let head = `CREATE TABLE ${quoteTable(staging)} COMMENT ${quoteString(stagingComment)} AS`;
  let loaded = 0;
  try {
    for await (const { select, rows } of batches) {
      await trino.query(sql`${head}\n${select}`);
      head = `INSERT INTO ${quoteTable(staging)}`;
      loaded += rows;
      onRows(loaded);
    }
    await rename(trino, staging, table, comment);
  } catch (error) {
    // A failure here must not hide the load's own; the next load drops what is left.
    await dropTable(trino.withSession({ signal: null }), staging).catch(() => {});
    throw error;
  }
}

/** PostgreSQL runs the three statements as one transaction. Trino reads them alike, for releases that cannot pass them on. */
async function rename(trino: Trino, staging: TableName, table: TableName, comment: string): Promise<void> {
  const inCatalog = ({ schema, table: name }: TableName): string =>
    [schema, name].map(quoteIdentifier).join('.');
  const statements = [
    `DROP TABLE IF EXISTS ${inCatalog(table)}`,
    `ALTER TABLE ${inCatalog(staging)} RENAME TO ${quoteIdentifier(table.table)}`,
    `COMMENT ON TABLE ${inCatalog(table)} IS ${quoteString(comment)}`,
  ];
  try {
    await trino.query(
      `CALL ${quoteIdentifier(table.catalog)}.system."execute"(${quoteString(statements.join('; '))})`,
    );
  } catch (error) {
    if (!isQueryError(error, 'PROCEDURE_NOT_FOUND')) throw error;
    const session = trino.withSession({ catalog: table.catalog, schema: table.schema });
    for (const statement of statements) await session.query(statement);
  }
}
