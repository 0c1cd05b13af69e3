import { type Sql, sql } from '../../core/sql/fragment.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { count } from '../../core/words.ts';
import { isPartColumn } from './many-conditions.ts';
import type { Sample } from './result.ts';

export const SAMPLE_ROWS = 5;
const STORED_CELL_LENGTH = 200;
const SHOWN_CELL_LENGTH = 40;
const SHOWN_COLUMNS = 8;

/** Up to `limit` of the rows, as a field to spread into a result. */
export async function sampleOf(trino: Trino, rows: Sql, limit: number): Promise<{ sample?: Sample }> {
  if (limit === 0) return {};
  try {
    const result = await trino.query(sql`SELECT * FROM (\n${rows}\n) LIMIT ${String(limit)}`);
    // Only the first columns are shown, so those that the check names go first.
    const words = new Set(rows.text.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
    const columns = result.columns
      .map(({ name }, index) => ({ name, index, named: words.has(name.toLowerCase()) }))
      .filter(({ name }) => !isPartColumn(name))
      .sort((a, b) => (result.columns.length > SHOWN_COLUMNS ? Number(b.named) - Number(a.named) : 0));
    const cells = result.rows.map((row) => columns.map(({ index }) => sampleCell(row[index] ?? null)));
    return { sample: { columns: columns.map(({ name }) => name), rows: cells } };
  } catch (error) {
    // Counting computed none of the columns. That one of them cannot be computed does not change the verdict.
    if (error instanceof QueryError) return {};
    throw error;
  }
}

/** A small aligned table, a line for each row. */
export function sampleLines({ columns, rows }: Sample): string[] {
  const hidden = columns.length - SHOWN_COLUMNS;
  const lines = alignColumns([columns, ...rows].map((row) => row.slice(0, SHOWN_COLUMNS).map(shownCell)));
  return hidden > 0 ? [...lines, `(and ${count(hidden, 'more column')}; --json has them all)`] : lines;
}

export function alignColumns(rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, index) => Math.max(...rows.map((row) => row[index]?.length ?? 0)));
  return rows.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** Quotes text whose exact form would otherwise be invisible, or would disturb the terminal. */
export function visibleText(text: string | null): string {
  if (text === null) return 'NULL';
  return /^$|^NULL$|^\s|\s$|\p{Cc}/u.test(text) ? JSON.stringify(text) : text;
}

function sampleCell(value: Value): string | null {
  return value === null ? null : clip(valueText(value), STORED_CELL_LENGTH);
}

function shownCell(text: string | null): string {
  return clip(visibleText(text), SHOWN_CELL_LENGTH);
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${[...text.slice(0, length)].slice(0, -1).join('')}…` : text;
}
