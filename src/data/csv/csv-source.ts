import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CsvSettings } from '../../project/model.ts';
import type { DuckDb } from '../duckdb.ts';
import { lineBreaksIn, MAX_COLUMNS, type Source, type SourceRow, tooManyColumns } from '../source.ts';
import { brokenQuote, refuseBrokenRows, skipBlankLines } from './broken-rows.ts';
import { type Dialect, findDialect } from './dialect.ts';
import { readLines, type TextFile } from './lines.ts';
import { copyAsTable, type TidyCopy, writeTidyCopy } from './tidy-copy.ts';

const SAMPLE_LINES = 50;

/** What pandas reads as missing, for `keep_default_na = true`. */
const PANDAS_NULLS = [
  ...['', '#N/A', '#N/A N/A', '#NA', '-1.#IND', '-1.#QNAN', '-NaN', '-nan', '1.#IND', '1.#QNAN'],
  ...['<NA>', 'N/A', 'NA', 'NULL', 'NaN', 'None', 'n/a', 'nan', 'null'],
];

export async function openCsv(
  duckDb: DuckDb,
  location: Omit<TextFile, 'encoding'>,
  settings: CsvSettings,
): Promise<Source> {
  const { path } = location;
  const file = { ...location, encoding: settings.encoding ?? 'utf-8' };
  const dialect = findDialect(path, await readHead(file), settings);
  const header = { file: path, line: dialect.headerLine };
  if (dialect.width > MAX_COLUMNS) throw tooManyColumns(header);
  const folder = await mkdtemp(join(tmpdir(), 'ldk-csv-'));
  const close = (): Promise<void> => rm(folder, { recursive: true, force: true });
  try {
    const copy = await writeTidyCopy(file, dialect, join(folder, 'copy.csv'));
    await refuseBrokenRows(duckDb, copy);
    const [names] = (await duckDb.connection.runAndReadAll(`FROM ${copyAsTable(copy)} LIMIT 1`)).getRows();
    if (!names) throw brokenQuote(copy, dialect.headerLine);
    const columns = names.map((name) => ({ name: String(name ?? '') }));
    return { columns, header, chunks: () => readRows(duckDb, copy, settings), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function readHead(file: TextFile): Promise<string[]> {
  let head: string[] = [];
  for await (const lines of readLines(file)) {
    head = head.concat(lines);
    if (head.length >= SAMPLE_LINES) break;
  }
  return head.slice(0, SAMPLE_LINES);
}

async function* readRows(duckDb: DuckDb, copy: TidyCopy, settings: CsvSettings): AsyncGenerator<SourceRow[]> {
  const { dialect, blankLines } = copy;
  const interpret = cellInterpreter(dialect, settings);
  // Spreadsheets leave rows of bare delimiters below their data.
  const isBare = (cell: string | null): boolean =>
    cell === null || (dialect.skipInitialSpace && cell === ' ');
  let next = dialect.headerLine;
  for await (const chunk of duckDb.chunks(`FROM ${copyAsTable(copy)}`)) {
    const rows: SourceRow[] = [];
    for (const cells of chunk) {
      // In a file of one column, a blank line is a well-formed row, and DuckDB returns it.
      const line = dialect.width > 1 ? skipBlankLines(copy, next) : next;
      next = line + 1 + lineBreaksIn(cells);
      if (line === dialect.headerLine || blankLines.has(line) || cells.every(isBare)) continue;
      rows.push({ line, cells: cells.map(interpret) });
    }
    yield rows;
  }
  // Every line must be accounted for, since DuckDB is silent about a quote that never closes.
  const unread = skipBlankLines(copy, next);
  if (unread <= copy.lastLine) throw brokenQuote(copy, unread);
}

function cellInterpreter(
  { skipInitialSpace }: Dialect,
  { naValues = [], keepDefaultNa }: CsvSettings,
): (cell: string | null, index: number) => string | null {
  const nulls = new Set([...naValues, ...(keepDefaultNa ? PANDAS_NULLS : [])]);
  const bareEmpty = keepDefaultNa === false ? '' : null;
  return (cell, index) => {
    const skipped = skipInitialSpace && index > 0 && cell ? cell.replace(/^ +/, '') || null : cell;
    const text = skipped ?? bareEmpty;
    return text !== null && nulls.has(text) ? null : text;
  };
}
