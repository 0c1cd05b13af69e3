import { UserError } from '../../errors.ts';
import { sql } from '../../sql/fragment.ts';
import { mergeByKey } from '../../sql/merge.ts';
import { quoteColumns, quoteTable, tableKey } from '../../sql/names.ts';
import type { Trino } from '../../trino/trino.ts';
import { replaceRows } from './iceberg.ts';
import { rewriteRows } from './postgres.ts';
import type { TargetTable } from './target-table.ts';
import { type Mode, sameKey, type Write } from './write.ts';

/** For before any work is done. */
export function refuseUnsafeMode({ name, connector, columns }: TargetTable, mode: Mode): void {
  if (!columns || mode === 'append' || connector === 'iceberg' || connector === 'postgresql') return;
  throw new UserError(
    `${tableKey(name)} is in a ${connector} catalog, where ldk cannot ${mode} rows in one commit.`,
    { fix: 'Drop the table first, or use a table in an Iceberg or PostgreSQL catalog.' },
  );
}

/** One commit, which creates the table if it is not there. */
export async function writeRows(trino: Trino, target: TargetTable, write: Write): Promise<void> {
  const { mode, columns, select, key } = write;
  const table = quoteTable(target.name);
  if (!target.columns) await trino.query(`CREATE TABLE ${table} AS\n${select}`);
  else if (mode === 'append') await trino.query(`INSERT INTO ${table} (${quoteColumns(columns)})\n${select}`);
  else if (target.connector === 'postgresql') await rewriteRows(trino, target.name, write);
  else if (mode === 'replace') await replaceRows(trino, target.name, target.columns, write);
  else {
    await trino.query(
      mergeByKey({ target: target.name, columns, rows: sql`(${select})`, on: sql`${sameKey(key)}` }),
    );
  }
}
