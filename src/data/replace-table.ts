import { randomBytes } from 'node:crypto';
import { type Sql, sql } from '../sql/fragment.ts';
import { quoteTable, type TableName } from '../sql/names.ts';
import { quoteString } from '../sql/quote.ts';
import type { Trino } from '../trino/trino.ts';
import { selectBatches } from './batches.ts';
import type { DataFile } from './data-file.ts';

export interface Replacement {
  readonly table: TableName;
  readonly comment: string;
  /** Marks the staging table, so that one left by a killed process can be known and dropped. */
  readonly stagingComment: string;
  readonly onRows: (loaded: number) => void;
}

/** Readers see the old rows or all the new ones: a file of several batches is gathered in a staging table. */
export async function replaceFromFile(trino: Trino, file: DataFile, replacement: Replacement): Promise<void> {
  const { table, comment, stagingComment, onRows } = replacement;
  const staging = stagingBeside(table);
  let loaded = 0;
  let staged = false;
  try {
    for await (const { select, rows } of selectBatches(file)) {
      if (!staged && rows === file.rowCount) return await replaceTable(trino, table, comment, select);
      const first = !staged;
      staged = true;
      if (first) await replaceTable(trino, staging, stagingComment, select);
      else await trino.query(`INSERT INTO ${quoteTable(staging)}\n${select}`);
      loaded += rows;
      onRows(loaded);
    }
    await replaceTable(trino, table, comment, `SELECT * FROM ${quoteTable(staging)}`);
  } finally {
    // A failure here must not hide the load's own; the next load drops what is left.
    if (staged) await dropTable(trino.withSession({ signal: null }), staging).catch(() => {});
  }
}

/** A fresh name, since a killed load may have left an INSERT running. */
export function stagingBeside(table: TableName): TableName {
  return { ...table, table: `ldk_staging_${randomBytes(6).toString('hex')}` };
}

export async function replaceTable(
  trino: Trino,
  table: TableName,
  comment: string,
  query: Sql | string,
): Promise<void> {
  await trino.query(
    sql`CREATE OR REPLACE TABLE ${quoteTable(table)} COMMENT ${quoteString(comment)} AS\n${query}`,
  );
}

export async function dropTable(trino: Trino, table: TableName): Promise<void> {
  await trino.query(`DROP TABLE IF EXISTS ${quoteTable(table)}`);
}
