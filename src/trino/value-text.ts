import { stringify } from 'lossless-json';
import type { Row, Value } from './trino.ts';

/** Arrays, maps and rows are written as JSON. */
export function valueText(value: Value): string {
  return typeof value === 'object' && value !== null ? (stringify(value) ?? '') : String(value);
}

export function csvLine(row: Row): string {
  return `${row.map(csvCell).join(',')}\n`;
}

/** NULL is a bare empty cell and the empty string is `""`, which is how seeds and fixtures are read. */
function csvCell(value: Value): string {
  if (value === null) return '';
  const text = valueText(value);
  return /^$|^ | $|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
