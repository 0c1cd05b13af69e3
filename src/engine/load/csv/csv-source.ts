import { UserError } from '../../../core/errors.ts';
import { count } from '../../../core/words.ts';
import type { CsvSettings } from '../../../project/models/model.ts';
import { MAX_COLUMNS, type OnShare, type Source, tooManyColumns } from '../source.ts';
import { MAX_ROW_LENGTH, readText, type TextFile } from '../text.ts';
import { type Dialect, findDialect } from './dialect.ts';
import { type CsvRow, RowParser } from './row-parser.ts';

const SAMPLE_LINES = 50;

/** What pandas reads as missing, for `keep_default_na = true`. */
const PANDAS_NULLS = [
  ...['', '#N/A', '#N/A N/A', '#NA', '-1.#IND', '-1.#QNAN', '-NaN', '-nan', '1.#IND', '1.#QNAN'],
  ...['<NA>', 'N/A', 'NA', 'NULL', 'NaN', 'None', 'n/a', 'nan', 'null'],
];

export async function openCsv(location: TextFile, settings: CsvSettings): Promise<Source<string | null>> {
  const file = { ...location, encoding: settings.encoding };
  const dialect = findDialect(file.path, await first(SAMPLE_LINES, readLines(file)), settings);
  const header = { file: file.path, line: dialect.headerLine };
  const [names] = await first(1, readRows(file, dialect));
  const columns = (names?.cells ?? []).map((name) => ({ name: name ?? '' }));
  if (columns.length > MAX_COLUMNS) throw tooManyColumns(header);
  const interpret = nullInterpreter(settings);
  // Spreadsheets leave rows of bare delimiters below their data, but a row of NULLs looks the same.
  let empty = { rows: 0, firstLine: 0 };
  const isData = ({ line, cells }: CsvRow): boolean => {
    if (line <= header.line) return false;
    if (cells.some((cell) => cell !== null)) return true;
    if (cells.length === columns.length) empty = { rows: empty.rows + 1, firstLine: empty.firstLine || line };
    return false;
  };
  return {
    columns,
    header,
    hasLines: true,
    warnings: () =>
      empty.rows === 0
        ? []
        : [`${file.path}:${empty.firstLine}: Skipped ${count(empty.rows, 'row')} with no value in any cell.`],
    async *chunks(onShare) {
      empty = { rows: 0, firstLine: 0 };
      for await (const chunk of readRows(file, dialect, onShare)) {
        const rows = chunk.filter(isData);
        const ragged = rows.find(({ cells }) => cells.length !== columns.length);
        if (ragged) throw wrongWidth(file, dialect, ragged, columns.length);
        yield interpret ? rows.map((row) => ({ ...row, cells: row.cells.map(interpret) })) : rows;
      }
    },
  };
}

async function first<T>(wanted: number, chunks: AsyncIterable<readonly T[]>): Promise<T[]> {
  let items: T[] = [];
  for await (const chunk of chunks) {
    items = items.concat(chunk);
    if (items.length >= wanted) break;
  }
  return items.slice(0, wanted);
}

/** From the header on. A blank line is one NULL. */
async function* readRows(file: TextFile, dialect: Dialect, onShare?: OnShare): AsyncGenerator<CsvRow[]> {
  const parser = new RowParser(file.path, dialect);
  let line = 0;
  for await (const lines of readLines(file, onShare)) {
    const rows: CsvRow[] = [];
    for (const text of lines) {
      line += 1;
      const row = line >= dialect.headerLine && parser.add(text, line);
      if (row) rows.push(row.cells.length > 1 || text.trim() ? row : { line, cells: [null] });
    }
    yield rows;
  }
  parser.end();
}

async function* readLines(file: TextFile, onShare?: OnShare): AsyncGenerator<string[]> {
  let [unfinished, line] = ['', 1];
  for await (const text of readText(file, onShare)) {
    const lines = (unfinished + text).split('\n');
    unfinished = lines.pop() ?? '';
    line += lines.length;
    if (unfinished.length > MAX_ROW_LENGTH) {
      throw new UserError(`This line is longer than ${count(MAX_ROW_LENGTH, 'character')}.`, {
        code: 'limit',
        place: { file: file.path, line },
        fix: 'Check that the file is CSV, with one row on each line.',
      });
    }
    yield lines;
  }
  if (unfinished) yield [unfinished];
}

/** Nothing when only a bare empty cell is NULL, as the parser has it. */
function nullInterpreter({
  naValues = [],
  keepDefaultNa,
}: CsvSettings): ((cell: string | null) => string | null) | undefined {
  if (naValues.length === 0 && keepDefaultNa === undefined) return undefined;
  const nulls = new Set([...naValues, ...(keepDefaultNa ? PANDAS_NULLS : [])]);
  const bareEmpty = keepDefaultNa === false ? '' : null;
  return (cell) => {
    const text = cell ?? bareEmpty;
    return text !== null && nulls.has(text) ? null : text;
  };
}

function wrongWidth({ path }: TextFile, dialect: Dialect, { line, cells }: CsvRow, width: number): UserError {
  const header = `the header on line ${dialect.headerLine}, which names ${count(width, 'column')}`;
  return new UserError(`This row has ${cells.length < width ? 'fewer' : 'more'} cells than ${header}.`, {
    code: 'data-file',
    place: { file: path, line },
    details: cells.join(dialect.delimiter).slice(0, 200).split('\n', 1),
    fix: `Remove any title or note above or below the table, and quote cells that hold ${JSON.stringify(dialect.delimiter)}.`,
  });
}
