import { createReadStream } from 'node:fs';
import { UserError } from '../../errors.ts';
import { count } from '../../words.ts';
import type { DuckDb } from '../duckdb.ts';
import { lineBreaksIn } from '../source.ts';
import { copyAsTable, type TidyCopy } from './tidy-copy.ts';

const COMPARISONS: Readonly<Record<string, string>> = {
  'MISSING COLUMNS': 'fewer',
  'TOO MANY COLUMNS': 'more',
};

/** After this, DuckDB leaves out only blank lines, and a last row whose quote never closes. */
export async function refuseBrokenRows({ connection }: DuckDb, copy: TidyCopy): Promise<void> {
  const { width, headerLine, delimiter } = copy.dialect;
  // A line of spaces is rejected once for each cell that it lacks.
  const keepRejects = `store_rejects = true, rejects_limit = ${(copy.blankLines.size + 1) * width}`;
  await connection.run(`SELECT count(COLUMNS(*)) FROM ${copyAsTable(copy, keepRejects)}`);
  const rejects = await connection.runAndReadAll(`SELECT line_byte_position, error_type::VARCHAR, csv_line
    FROM reject_errors WHERE trim(csv_line, ' ' || chr(10)) <> '' ORDER BY line_byte_position LIMIT 1`);
  const [offset, fault, text] = rejects.getRows()[0] ?? [];
  if (offset === undefined) return;
  const line = await lineAt(copy, Number(offset));
  const comparison = COMPARISONS[String(fault)];
  if (!comparison) throw brokenQuote(copy, line);
  const header = `the header on line ${headerLine}, which names ${count(width, 'column')}`;
  throw new UserError(`This row has ${comparison} cells than ${header}.`, {
    place: { file: copy.path, line },
    details: String(text).trim().slice(0, 200).split('\n', 1),
    fix: `Remove any title or note above or below the table, and quote cells that hold ${JSON.stringify(delimiter)}.`,
  });
}

export function brokenQuote({ path, dialect }: TidyCopy, line: number): UserError {
  const { quote } = dialect;
  return new UserError('A quoted cell in this row does not end where it should.', {
    place: { file: path, line },
    fix: `Close the cell with ${quote}, and write a quote inside it as ${dialect.escape || quote}${quote}.`,
  });
}

export function skipBlankLines({ blankLines }: TidyCopy, from: number): number {
  let line = from;
  while (blankLines.has(line)) line += 1;
  return line;
}

/** The line of the first text at or after a byte of the copy. DuckDB's own numbers count rows, not lines. */
async function lineAt(copy: TidyCopy, offset: number): Promise<number> {
  let line = copy.dialect.headerLine;
  for await (const text of createReadStream(copy.copyPath, {
    end: Math.max(0, offset - 1),
    encoding: 'latin1',
  })) {
    line += lineBreaksIn([text]);
  }
  return skipBlankLines(copy, line);
}
