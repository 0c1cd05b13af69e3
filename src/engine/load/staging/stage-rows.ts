import { UserError } from '../../../core/errors.ts';
import { quoteTable, type TableName } from '../../../core/sql/names.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { isQueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import type { UploadArea, Uploads } from '../../../core/uploads.ts';
import { count } from '../../../core/words.ts';
import { selectText, selectTyped, textColumn } from '../batch-sql.ts';
import { type Batch, readBatches } from '../batches.ts';
import type { Field } from '../fields.ts';
import { withScratchFolder } from '../scratch-folder.ts';
import type { Source } from '../source.ts';
import { sendOverlapped } from './overlap.ts';
import { copyParquet } from './parquet-copy.ts';
import { writeParquetParts } from './parquet-parts.ts';
import { withStagingTable } from './staging-table.ts';

/** Fewer may fit in one statement, and are soon read. */
const LEAST_COPIED_CELLS = 100_000;
const MIDDLING_CELLS = { least: 1_000_000, most: 40_000_000 };
/** The node that reads rows writes them. Otherwise all go through HTTP, even on a single node. */
const WRITE_IN_PLACE = { scale_writers: 'false', redistribute_writes: 'false' };
const MIDDLING_WRITERS = {
  // Trino adds a second writer only after 120 MB, so such a load would keep one core busy.
  task_scale_writers_enabled: 'false',
  task_min_writer_count: '2',
  ...WRITE_IN_PLACE,
};

export interface Staging {
  readonly trino: Trino;
  /** The table that the rows are for. Its schema must exist. */
  readonly beside: TableName;
  readonly source: Source;
  readonly fields: readonly Field[];
  readonly uploads?: Uploads | undefined;
  /** Hears all the rows, in order. */
  readonly onBatch?: ((batch: Batch) => void) | undefined;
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
  const { trino, beside, source, fields, uploads, onBatch, onRows } = staging;
  const area = await uploads?.(beside.catalog);
  const triesCopy = area !== undefined && (source.parquet?.rows ?? 0) * fields.length >= LEAST_COPIED_CELLS;
  const reading = readBatches(source, fields);
  const next = async (): Promise<Batch | undefined> => (await reading.next()).value;
  try {
    const first = triesCopy ? undefined : await next();
    if (first?.isLast) {
      onBatch?.(first);
      const select = selectTyped(fields, `(${selectText(first.columns, first.rows)})`);
      return await use({ trino, select, rows: first.rows });
    }
    let rows = 0;
    const take = (batch: Batch): void => {
      onBatch?.(batch);
      rows += batch.rows;
      onRows?.(rows, batch.share);
    };
    async function* batches(): AsyncGenerator<Batch> {
      for (let batch = first ?? (await next()); batch; batch = await next()) {
        yield batch;
        take(batch);
      }
    }
    const writeFiles = async (folder: string): Promise<readonly string[]> => {
      const copied = triesCopy ? await copyParquet(source, fields, folder, onBatch && take) : undefined;
      if (copied === undefined) return writeParquetParts(batches(), folder, fields);
      rows = copied;
      return fields.map(({ type }) => type);
    };
    return await withStagingTable(trino, beside, async (table, session) => {
      await (area
        ? fillWithFiles(session, table, area, writeFiles)
        : fillWithStatements(session, table, fields, batches()));
      await requireRows(session, table, rows);
      const cells = rows * fields.length;
      const isMiddling = area && cells >= MIDDLING_CELLS.least && cells <= MIDDLING_CELLS.most;
      const properties = isMiddling ? MIDDLING_WRITERS : {};
      return use({
        trino: session.withSession({ properties }),
        select: selectTyped(fields, quoteTable(table)),
        rows,
      });
    });
  } finally {
    await reading.return(undefined);
  }
}

function createTable(table: TableName, types: readonly string[]): string {
  return `CREATE TABLE ${quoteTable(table)} (${types.map((type, index) => `${textColumn(index)} ${type}`).join(', ')})`;
}

async function fillWithStatements(
  trino: Trino,
  table: TableName,
  fields: readonly Field[],
  batches: AsyncIterable<Batch>,
): Promise<void> {
  const create = createTable(
    table,
    fields.map(() => 'varchar'),
  );
  // Iceberg spends a quarter of each INSERT on statistics. Other connectors do not know the property.
  let session = trino.withSession({
    properties: { ...WRITE_IN_PLACE, [`${table.catalog}.collect_extended_statistics_on_write`]: 'false' },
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

/** The files go into the staging table's own folder, so that dropping the table removes them. `write` gives their types. */
function fillWithFiles(
  trino: Trino,
  table: TableName,
  area: UploadArea,
  write: (folder: string) => Promise<readonly string[]>,
): Promise<void> {
  const location = quoteString(area.location(table.table));
  return withScratchFolder(async (folder) => {
    await trino.query(`${createTable(table, await write(folder))} WITH (location = ${location})`);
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
