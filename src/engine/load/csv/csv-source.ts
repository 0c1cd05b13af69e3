import { UserError } from '../../../core/errors.ts';
import { count } from '../../../core/words.ts';
import type { Block, Piece } from '../block.ts';
import { isInProject, type ReadSettings } from '../read-settings.ts';
import type { OnShare, Source } from '../source.ts';
import { openTable } from '../table/open-table.ts';
import { SAMPLE_ROWS } from '../table/rows.ts';
import { LINE_END, MAX_ROW_LENGTH, readText, type TextFile } from '../text.ts';
import { type BlockReader, blockReader, suitsBlocks } from './block-reader.ts';
import { type Dialect, findDialect } from './dialect.ts';
import { type CsvRow, RowParser } from './row-parser.ts';

interface Lines {
  readonly lines: readonly string[];
  /** What ends each, unless all end in LF. */
  readonly ends?: readonly string[] | null;
  /** In place of the lines. */
  readonly block?: Block;
}

export async function openCsv(location: TextFile, settings: ReadSettings): Promise<Source> {
  const file = { ...location, settings, keepsLineEnds: !isInProject(settings) };
  const head = await firstLines(file, (settings.headerLine ?? 0) + SAMPLE_ROWS);
  const dialect = findDialect(file.path, head, settings);
  const { delimiter, headerLine, titleLine } = dialect;
  async function* rows(onShare?: OnShare): AsyncGenerator<readonly CsvRow[]> {
    for await (const piece of readRows(file, dialect, onShare)) yield piece.rows;
  }
  const pieces = (width: number, onShare?: OnShare): AsyncIterable<Piece<CsvRow>> =>
    readRows(
      file,
      dialect,
      onShare,
      suitsBlocks(dialect, width, head) ? blockReader(dialect, width) : undefined,
    );
  return openTable({ file: file.path, delimiter, headerLine, titleLine, rows, pieces }, settings);
}

async function firstLines(file: TextFile, wanted: number): Promise<string[]> {
  let head: string[] = [];
  for await (const { lines } of readLines(file)) {
    head = head.concat(lines);
    if (head.length >= wanted) break;
  }
  return head.slice(0, wanted);
}

/** From the header on, since a title need not be valid CSV. A blank line is one NULL. */
async function* readRows(
  file: TextFile,
  dialect: Dialect,
  onShare?: OnShare,
  readBlock?: BlockReader,
): AsyncGenerator<Piece<CsvRow>> {
  const parser = new RowParser(file.path, dialect);
  let line = 0;
  const underHeader: BlockReader = (text, first) =>
    first > dialect.headerLine && !parser.isInRow ? readBlock?.(text, first) : undefined;
  for await (const { lines, ends, block } of readLines(file, onShare, underHeader)) {
    line += block?.rows ?? 0;
    const rows: CsvRow[] = [];
    for (let at = 0; at < lines.length; at++) {
      const text = lines[at] ?? '';
      line += 1;
      const row = line >= dialect.headerLine && parser.add(text, line, ends?.[at]);
      if (row) rows.push(row.cells.length > 1 || text.trim() ? row : { line, cells: [null] });
    }
    yield { rows, block };
  }
  parser.end();
}

async function* readLines(file: TextFile, onShare?: OnShare, readBlock?: BlockReader): AsyncGenerator<Lines> {
  let [unfinished, line] = ['', 1];
  for await (const text of readText(file, onShare)) {
    const rest = text.slice(text.lastIndexOf('\n') + 1);
    const block =
      rest !== text &&
      !rest.includes('\r') &&
      readBlock?.(unfinished + text.slice(0, text.length - rest.length), line);
    if (block) {
      [unfinished, line] = [rest, line + block.rows];
      yield { lines: [], block };
      continue;
    }
    const ends = text.includes('\r') ? text.match(LINE_END) : null;
    const lines = (unfinished + text).split(ends ? LINE_END : '\n');
    unfinished = lines.pop() ?? '';
    line += lines.length;
    if (unfinished.length > MAX_ROW_LENGTH) {
      throw new UserError(`This line is longer than ${count(MAX_ROW_LENGTH, 'character')}.`, {
        code: 'limit',
        place: { file: file.path, line },
        fix: 'Check that the file is CSV, with one row on each line.',
      });
    }
    yield { lines, ends };
  }
  if (unfinished) yield { lines: [unfinished] };
}
