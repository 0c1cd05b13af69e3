import type { Column } from '../../core/sql/names.ts';
import { isNumberType } from '../../core/sql/types.ts';
import type { Row, Value } from '../../core/trino/trino.ts';
import { valueText } from '../../core/trino/value-text.ts';
import { paint } from './colour.ts';
import { printable } from './printable.ts';
import { widthOf } from './text-width.ts';

/** A longer cell is shown whole, but does not stretch the other rows. */
const MAX_COLUMN_WIDTH = 80;
const GAPS = Array.from({ length: MAX_COLUMN_WIDTH + 1 }, (_, width) => ' '.repeat(width));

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
      .flatMap((value) => cellText(value).split('\n'))
      .reduce((widest, line) => Math.max(widest, Math.min(widthOf(line), MAX_COLUMN_WIDTH)), 1),
  );
  const rightAligned = columns.map(({ type }) => isNumberType(type));
  const draw = (row: Row): string => {
    const cells = row.map(cellText);
    const drawLine = (texts: readonly string[]): string => {
      let line = '';
      for (let index = 0; index < texts.length; index++) {
        const text = texts[index] ?? '';
        const gap = GAPS[(widths[index] ?? 0) - widthOf(text)] ?? '';
        const shown = row[index] === null ? paint('dim', text) : text;
        line += (index > 0 ? ' │ ' : '') + (rightAligned[index] ? gap + shown : shown + gap);
      }
      return line.trimEnd();
    };
    if (!cells.some((text) => text.includes('\n'))) return drawLine(cells);
    const split = cells.map((text) => text.split('\n'));
    const height = Math.max(...split.map(({ length }) => length));
    return Array.from({ length: height }, (_, at) => drawLine(split.map((lines) => lines[at] ?? ''))).join(
      '\n',
    );
  };
  const rule = widths.map((width) => '─'.repeat(width)).join('─┼─');
  return {
    heading: `${paint('bold', draw(names))}\n${rule}\n`,
    lines: (rows) => rows.map((row) => `${draw(row)}\n`).join(''),
  };
}

function cellText(value: Value): string {
  if (value === null) return 'NULL';
  return typeof value === 'string' || typeof value === 'object'
    ? printable(valueText(value))
    : valueText(value);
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
