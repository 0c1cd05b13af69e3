import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../errors.ts';
import { quoteString } from '../../sql/quote.ts';
import { escapeGlob } from '../duckdb.ts';
import { type Dialect, literal } from './dialect.ts';
import { MAX_LINE_LENGTH, readLines, type TextFile } from './lines.ts';

/**
 * A CSV file from its header on, as UTF-8 with LF line ends. DuckDB reads this in its place, because its
 * strict reader refuses mixed line ends, and its lenient one drops cells without a word.
 */
export interface TidyCopy {
  /** Of the user's file, whose line numbers are the ones below. */
  readonly path: string;
  readonly copyPath: string;
  readonly dialect: Dialect;
  /** Empty, or only spaces. DuckDB passes over them uncounted. */
  readonly blankLines: ReadonlySet<number>;
  readonly lastLine: number;
}

export async function writeTidyCopy(file: TextFile, dialect: Dialect, copyPath: string): Promise<TidyCopy> {
  const blankLines = new Set<number>();
  const refuseUnclear = unclearLineGuard(file.path, dialect);
  let lastLine = 0;
  const tidy = (text: string): string => {
    lastLine += 1;
    if (lastLine < dialect.headerLine) return '';
    if (/^ *$/.test(text)) blankLines.add(lastLine);
    refuseUnclear(text, lastLine);
    return `${text}\n`;
  };
  await pipeline(async function* () {
    for await (const lines of readLines(file)) yield lines.map(tidy).join('');
  }, createWriteStream(copyPath));
  return { path: file.path, copyPath, dialect, blankLines, lastLine };
}

/** The DuckDB table of the copy's rows, header included, with every cell as text. */
export function copyAsTable(
  { copyPath, dialect }: TidyCopy,
  onError: string = 'ignore_errors = true',
): string {
  const columns = Array.from({ length: dialect.width }, (_, index) => `c${index}: 'VARCHAR'`);
  return `read_csv(${quoteString(escapeGlob(copyPath))}, columns = {${columns.join(', ')}}, header = false,
    auto_detect = false, delim = ${quoteString(dialect.delimiter)}, quote = ${quoteString(dialect.quote)},
    escape = ${quoteString(dialect.escape)}, new_line = '\\n', allow_quoted_nulls = false, strict_mode = true,
    max_line_size = ${2 * MAX_LINE_LENGTH}, buffer_size = ${4 * MAX_LINE_LENGTH}, parallel = false, ${onError})`;
}

/** Refuses the lines on which DuckDB cannot follow a setting as production does. */
function unclearLineGuard(file: string, dialect: Dialect): (text: string, line: number) => void {
  const [delimiter, quote, mark] = [dialect.delimiter, dialect.quote, dialect.escape || dialect.quote].map(
    literal,
  );
  // DuckDB allows one space before a quote, and does not tell which cells were quoted.
  const spacesAtQuote = new RegExp(`${delimiter}  +${quote}|${delimiter} ?${quote} +[^${delimiter}]`, 'u');
  const quotedCells = new RegExp(`${quote}(?:${mark}.|[^${quote}${mark}])*${quote}`, 'gu');
  const hasOwnEscape = mark !== quote;
  return (text, line) => {
    if (dialect.skipInitialSpace && spacesAtQuote.test(text)) {
      throw new UserError(
        'Spaces after the delimiter are skipped, so those at this quoted cell are ambiguous.',
        {
          place: { file, line },
          fix: 'Remove the spaces after the delimiters, and skipinitialspace if it is set.',
        },
      );
    }
    if (hasOwnEscape && text.replace(quotedCells, '').includes(dialect.escape)) {
      throw new UserError('ldk reads the escapechar only inside a quoted cell that fits on one line.', {
        place: { file, line },
        fix: 'Quote the cell, or save the file with doubled quotes and remove escapechar.',
      });
    }
  };
}
