import { UserError } from '../../../core/errors.ts';
import { quoteTable, type TableName } from '../../../core/sql/names.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { isQueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import type { UploadArea, Uploads } from '../../../core/uploads.ts';
import { count } from '../../../core/words.ts';
import { selectText, selectTyped, textColumn } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import type { Field } from '../fields.ts';
import { withScratchFolder } from '../scratch-folder.ts';
import { sendOverlapped } from './overlap.ts';
import { stagedType, writeParquetParts } from './parquet-parts.ts';
import { withStagingTable } from './staging-table.ts';

export interface Staging {
  readonly trino: Trino;
  /** The table that the rows are for. Its schema must exist. */
  readonly beside: TableName;
  readonly fields: readonly Field[];
  readonly batches: AsyncIterable<Batch>;
  readonly uploads?: Uploads | undefined;
  /** Hears how many rows have been taken so far, and what share of the source that is. */
  readonly onRows?: ((rows: number, share: number) => void) | undefined;
}

/** All of a source's rows, ready for the one statement that commits them. */
export interface Staged {
  /** The session for that statement. */
  readonly trino: Trino;
  /** Gives the fields, with their names and types. */
  readonly select: string;
  readonly rows: number;
}

/** The one loader. Rows that do not fit in one statement are gathered in a staging table for the time of `use`. */
export async function withStagedRows<T>(staging: Staging, use: (staged: Staged) => Promise<T>): Promise<T> {
  const { trino, beside, fields, uploads, onRows } = staging;
  const source = staging.batches[Symbol.asyncIterator]();
  try {
    const first: Batch = (await source.next()).value;
    if (first.isLast) {
      const select = selectTyped(fields, `(${selectText(first.columns, first.rows)})`);
      return await use({ trino, select, rows: first.rows });
    }
    let rows = 0;
    async function* batches(): AsyncGenerator<Batch> {
      for (let batch: Batch | undefined = first; batch; batch = (await source.next()).value) {
        yield batch;
        rows += batch.rows;
        onRows?.(rows, batch.share);
      }
    }
    const area = await uploads?.(beside.catalog);
    return await withStagingTable(trino, beside, async (table, session) => {
      const columns = fields.map(
        (field, index) => `${textColumn(index)} ${area ? stagedType(field) : 'varchar'}`,
      );
      const create = `CREATE TABLE ${quoteTable(table)} (${columns.join(', ')})`;
      const filling = { trino: session, table, create, fields, batches: batches() };
      await (area ? fillWithFiles(filling, area) : fillWithStatements(filling));
      await requireRows(session, table, rows);
      return use({ trino: session, select: selectTyped(fields, quoteTable(table)), rows });
    });
  } finally {
    await source.return?.();
  }
}

interface Filling {
  readonly trino: Trino;
  readonly table: TableName;
  readonly create: string;
  readonly fields: readonly Field[];
  readonly batches: AsyncIterable<Batch>;
}

async function fillWithStatements({ trino, table, create, batches }: Filling): Promise<void> {
  // Iceberg spends a quarter of each INSERT on statistics. Other connectors do not know the property.
  let session = trino.withSession({
    properties: { [`${table.catalog}.collect_extended_statistics_on_write`]: 'false' },
  });
  await session.query(create).catch((error: unknown) => {
    if (!isQueryError(error, 'INVALID_SESSION_PROPERTY', 'PERMISSION_DENIED')) throw error;
    session = trino;
    return session.query(create);
  });
  await sendOverlapped(batches, ({ columns, rows }) =>
    session.query(`INSERT INTO ${quoteTable(table)}\n${selectText(columns, rows)}`),
  );
}

/** The files go into the staging table's own folder, so that dropping the table removes them. */
function fillWithFiles({ trino, table, create, fields, batches }: Filling, area: UploadArea): Promise<void> {
  const location = quoteString(area.location(table.table));
  return withScratchFolder(async (folder) => {
    await trino.query(`${create} WITH (location = ${location})`);
    await writeParquetParts(batches, folder, fields);
    await area.upload(folder, table.table);
    await trino.query(`ALTER TABLE ${quoteTable(table)}
EXECUTE add_files(location => ${location}, format => 'PARQUET', recursive_directory => 'FALSE')`);
  });
}

async function requireRows(trino: Trino, table: TableName, sent: number): Promise<void> {
  const found = Number((await trino.query(`SELECT count(*) FROM ${quoteTable(table)}`)).rows[0]?.[0]);
  if (found === sent) return;
  throw new UserError(
    `${count(sent, 'row')} went to a staging table, which holds ${found}. Nothing was loaded.`,
    {
      code: 'load-target',
      fix: 'Run the command again, and let nothing else write to ldk_staging_… tables.',
    },
  );
}
