import stringWidth from 'string-width';
import type { Column } from '../../core/sql/names.ts';
import { isNumberType } from '../../core/sql/types.ts';
import type { Row, Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { paint } from './colour.ts';
import { printable } from './printable.ts';

/** A longer cell is shown whole, but does not stretch the other rows. */
const MAX_COLUMN_WIDTH = 80;

export interface TableLayout {
  readonly heading: string;
  /** Each line ends with a line feed. */
  lines(rows: readonly Row[]): string;
}

/** Sizes the columns to fit `sample`. */
export function layOutTable(columns: readonly Column[], sample: readonly Row[]): TableLayout {
  const names = columns.map(({ name }) => name);
  const widths = names.map((name, index) =>
    [name, ...sample.map((row) => row[index] ?? null)]
      .flatMap(cellLines)
      .reduce((widest, line) => Math.max(widest, Math.min(widthOf(line), MAX_COLUMN_WIDTH)), 1),
  );
  const rightAligned = columns.map(({ type }) => isNumberType(type));
  const pad = (text: string, index: number, value: Value | undefined): string => {
    const gap = ' '.repeat(Math.max(0, (widths[index] ?? 0) - widthOf(text)));
    const shown = value === null ? paint('dim', text) : text;
    return rightAligned[index] ? gap + shown : shown + gap;
  };
  const draw = (row: Row): string[] => {
    const cells = row.map(cellLines);
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) =>
      cells
        .map((cell, index) => pad(cell[line] ?? '', index, row[index]))
        .join(' │ ')
        .trimEnd(),
    );
  };
  const rule = widths.map((width) => '─'.repeat(width)).join('─┼─');
  return {
    heading: `${paint('bold', draw(names).join('\n'))}\n${rule}\n`,
    lines: (rows) =>
      rows
        .flatMap(draw)
        .map((line) => `${line}\n`)
        .join(''),
  };
}

/** Cutting text into graphemes is slow, and these scripts have one narrow character for each. */
const NARROW = /^[ -~\u00AF-\u02AF\u0370-\u0482]*$/;

function widthOf(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

function cellLines(value: Value): string[] {
  return printable(value === null ? 'NULL' : valueText(value)).split('\n');
}

/** A whole table of texts, whose `figures` come after its `labels` and stand to the right. Empty if it has no rows. */
export function figuresTable(
  labels: readonly string[],
  figures: readonly string[],
  rows: readonly Row[],
): string {
  const columns = [
    ...labels.map((name) => ({ name, type: 'varchar' })),
    ...figures.map((name) => ({ name, type: 'double' })),
  ];
  const { heading, lines } = layOutTable(columns, rows);
  return rows.length > 0 ? (heading + lines(rows)).trimEnd() : '';
}
