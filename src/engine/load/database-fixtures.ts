import { statSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { readJson, writeJson } from '../../core/own-files.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { makeStateFolder } from '../../core/state-folder.ts';
import { DATABASE_FIXTURES, isFixtureName } from '../../project/fixtures.ts';
import type { DatabaseFile } from '../../project/python/catalogs.ts';
import { type DuckDb, openDuckDb } from './duckdb.ts';

const EXPORTED_FROM = '.exported-from';

/**
 * Copies those of `sources` that are tables in the gateway's DuckDB files to where they count as fixtures.
 * The files are only read, and only once they or the sources have changed.
 */
export async function exportDatabaseFixtures(
  root: string,
  files: readonly DatabaseFile[],
  sources: ReadonlySet<string>,
): Promise<void> {
  const folder = join(root, DATABASE_FIXTURES);
  const needed = files.flatMap((file) => {
    const stats = [file.path, `${file.path}.wal`].map((path) => statSync(path, { throwIfNoEntry: false }));
    const isRead = stats[0]?.isFile() && [...sources].some((key) => key.startsWith(`${file.catalog}.`));
    return isRead ? [{ ...file, stamps: stats.map((each) => [each?.size, each?.mtimeMs]) }] : [];
  });
  const version = digest([needed, [...sources].sort()]);
  if ((await readJson(join(folder, EXPORTED_FROM))) === version) return;
  await rm(folder, { recursive: true, force: true });
  if (needed.length === 0) return;
  await makeStateFolder(root);
  for (const file of needed) {
    const db = await openDuckDb();
    await exportTables(db, file, sources, folder)
      .catch((error: Error) => {
        throw new UserError(`The source tables in this DuckDB file cannot be read: ${error.message}`, {
          code: 'fixture',
          place: { file: relative(root, file.path) },
          fix: 'Close any program that has it open, or put those tables under fixtures/.',
        });
      })
      .finally(db.close);
  }
  await writeJson(join(folder, EXPORTED_FROM), version);
}

/** Not views, which can read anything. */
async function exportTables(
  { connection }: DuckDb,
  { catalog, path }: DatabaseFile,
  sources: ReadonlySet<string>,
  folder: string,
): Promise<void> {
  await connection.run(`ATTACH ${quoteString(path)} AS source (TYPE duckdb, READ_ONLY)`);
  const listed =
    await connection.runAndReadAll(`SELECT schema_name, table_name, to_json(list([column_name, data_type] ORDER BY column_index))
FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_name, table_oid) WHERE database_name = 'source' GROUP BY ALL`);
  for (const [schema, table, columns] of listed.getRows() as [string, string, string][]) {
    const name: TableName = { catalog, schema: schema.toLowerCase(), table: table.toLowerCase() };
    if (!sources.has(tableKey(name)) || !isFixtureName(name)) continue;
    const file = join(folder, catalog, name.schema, `${name.table}.parquet`);
    const cells = (JSON.parse(columns) as [string, string][]).map(exactCell).join(', ');
    await mkdir(dirname(file), { recursive: true });
    await connection.run(`COPY (SELECT ${cells} FROM source.${quoteIdentifier(schema)}.${quoteIdentifier(table)})
TO ${quoteString(file)} (FORMAT parquet)`);
  }
}

/** DuckDB would write its widest integers as doubles. */
function exactCell([name, type]: [string, string]): string {
  const column = quoteIdentifier(name);
  const exact = type.replace(/"[^"]*"|'[^']*'|\b(U?HUGEINT)\b/g, (text, wide) =>
    wide ? 'DECIMAL(38, 0)' : text,
  );
  return exact === type ? column : `CAST(${column} AS ${exact}) AS ${column}`;
}
