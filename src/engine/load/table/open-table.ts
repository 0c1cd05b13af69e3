import { UserError } from '../../../core/errors.ts';
import { count } from '../../../core/words.ts';
import { asPieces, type Piece, rowsOfBlock, splitBlock } from '../block.ts';
import { type Datum, textOf } from '../cells/datum.ts';
import { optionText, type ReadSettings } from '../read-settings.ts';
import { comparable, MAX_COLUMNS, type Source, tooManyColumns } from '../source.ts';
import { headerUnderNotes } from './find-header.ts';
import { evenRows, refuseFooter, refuseUnits } from './refuse-rows.ts';
import { filledCells, type Grid, type GridRow, SAMPLE_ROWS } from './rows.ts';

/** Totals and notes are looked for in this many rows from the end. */
const FOOTER_ROWS = 10;

/** What pandas reads as missing, for `keep_default_na = true`. */
export const PANDAS_NULLS = [
  ...['', '#N/A', '#N/A N/A', '#NA', '-1.#IND', '-1.#QNAN', '-NaN', '-nan', '1.#IND', '1.#QNAN'],
  ...['<NA>', 'N/A', 'NA', 'NULL', 'NaN', 'None', 'n/a', 'nan', 'null'],
];

/** The table in a grid: without the titles above it, and refused if it has a row of units or totals. */
export async function openTable(grid: Grid, settings: ReadSettings): Promise<Source> {
  const { file, delimiter, pieces } = grid;
  const { skipFirst = 0, skipLast = 0 } = settings;
  const wanted = grid.headerLine ?? settings.headerLine;
  const top = await firstRows(grid, (wanted ?? 0) + skipFirst + SAMPLE_ROWS);
  const names = wanted ? top.find(({ line }) => line === wanted) : (headerUnderNotes(top) ?? top[0]);
  if (!names) throw noHeader(file, settings);
  const header = { file, line: names.line };
  const columns = names.cells.map((name) => ({ name: textOf(name ?? '') }));
  if (columns.length > MAX_COLUMNS) throw tooManyColumns(header);
  const layout = { grid, settings, names };
  const interpret = nullInterpreter(settings);
  const sample = top
    .filter(({ line, cells }) => line > names.line && cells.length === columns.length)
    .slice(skipFirst);
  if (settings.skipFirst === undefined) refuseUnits(layout, interpret(sample));
  const titleLine = grid.titleLine ?? top[0]?.line ?? names.line;
  const title = titleLine < names.line ? [skipped(file, titleLine, names.line - 1, 'above the header')] : [];
  let warnings = title;
  async function* dataOf(pieces: AsyncIterable<Piece<GridRow>>): AsyncGenerator<Piece> {
    // Spreadsheets leave rows of bare delimiters below their data, but a row of NULLs looks the same.
    const empty = { rows: 0, firstLine: 0 };
    const isData = ({ line, cells }: GridRow): boolean => {
      if (line <= header.line) return false;
      if (cells.some((cell) => cell !== null)) return true;
      if (cells.length === columns.length) empty.rows += 1;
      if (empty.rows === 1) empty.firstLine ||= line;
      return false;
    };
    const first: GridRow[] = [];
    // The last rows wait, so that a total is refused as one and not for its cells.
    let held: GridRow[] = [];
    const waiting = skipLast + FOOTER_ROWS;
    for await (const { rows, block } of pieces) {
      if (block && block.rows > waiting && first.length === skipFirst) {
        const [front, back] = splitBlock(block, waiting);
        yield { rows: evenRows(layout, held), block: front };
        held = rowsOfBlock(back);
        continue;
      }
      held = held.concat(block ? rowsOfBlock(block) : rows.filter(isData));
      first.push(...held.splice(0, skipFirst - first.length));
      yield { rows: interpret(evenRows(layout, held.splice(0, held.length - waiting))) };
    }
    const last = held.splice(Math.max(0, held.length - skipLast));
    if (settings.skipLast === undefined) await refuseFooter(layout, held, sample);
    yield { rows: interpret(evenRows(layout, held)) };
    const asAsked = [first, last].flatMap((rows) =>
      rows[0] ? skipped(file, rows[0].line, (rows.at(-1) ?? rows[0]).line, 'as asked') : [],
    );
    const blank = `${file}:${empty.firstLine}: Skipped ${count(empty.rows, 'row')} with no value in any cell.`;
    warnings = [...title, ...asAsked, ...(empty.rows > 0 ? [blank] : [])];
  }
  const takesBlocks = pieces && hasUsualNulls(settings) && columns.every(({ name }) => comparable(name));
  return {
    columns,
    header,
    headerFix: `If the header is on another line, say which, as in ${optionText(settings, 'headerLine', names.line + 2)}.`,
    delimiter,
    hasLines: true,
    warnings: () => warnings,
    async *chunks(onShare) {
      for await (const { rows } of dataOf(asPieces(grid.rows(onShare)))) yield rows;
    },
    pieces: takesBlocks ? (onShare) => dataOf(pieces(columns.length, onShare)) : undefined,
  };
}

/** The first that hold something. */
async function firstRows(grid: Grid, wanted: number): Promise<GridRow[]> {
  const found: GridRow[] = [];
  for await (const rows of grid.rows()) {
    for (const row of rows) if (filledCells(row).length > 0 && found.push(row) === wanted) return found;
  }
  return found;
}

function hasUsualNulls({ naValues = [], keepDefaultNa }: ReadSettings): boolean {
  return naValues.length === 0 && keepDefaultNa === undefined;
}

function nullInterpreter(settings: ReadSettings): (rows: GridRow[]) => GridRow[] {
  if (hasUsualNulls(settings)) return (rows) => rows;
  const { naValues = [], keepDefaultNa } = settings;
  const nulls = new Set([...naValues, ...(keepDefaultNa ? PANDAS_NULLS : [])]);
  const bareEmpty = keepDefaultNa === false ? '' : null;
  const interpret = (cell: Datum): Datum => {
    const value = cell ?? bareEmpty;
    return value !== null && nulls.has(textOf(value)) ? null : value;
  };
  return (rows) => rows.map((row) => ({ ...row, cells: row.cells.map(interpret) }));
}

function skipped(file: string, from: number, to: number, why: string): string {
  return `${file}:${from}: Skipped ${from === to ? `line ${from}` : `lines ${from} to ${to}`}, ${why}.`;
}

function noHeader(file: string, { headerLine }: ReadSettings): UserError {
  return new UserError(headerLine ? `Line ${headerLine} of ${file} names no columns.` : `${file} is empty.`, {
    code: 'data-file',
    place: { file },
    fix: headerLine
      ? 'Give the line of the header, counting from 1.'
      : 'Give it a first line that names the columns.',
  });
}
