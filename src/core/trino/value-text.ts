import { stringify } from 'lossless-json';
import type { Column } from '../sql/names.ts';
import { isNumberType } from '../sql/types.ts';
import type { Row, Value } from './trino.ts';

/** JavaScript prints it as `0`, and many readers take `-0` for an integer, which has no such sign. */
const NEGATIVE_ZERO = '-0.0';
const SIGNED_ZERO = [{ test: (value: unknown) => Object.is(value, -0), stringify: () => NEGATIVE_ZERO }];

/** What makes a spreadsheet read a cell as a formula, in full width too. */
const FORMULA_START = /^(?:[\t\r]|\s*[=+\-@＝＋－＠])/;

const NEEDS_QUOTES = /^$|^ | $|[",\r\n]/;
/** A spreadsheet may also split bare text at a semicolon or a tab, and evaluate what follows. */
const MAY_BE_SPLIT = new RegExp(`${NEEDS_QUOTES.source}|[;\t]`);

/** JSON with every digit of a bigint, and the sign of a zero. */
export function exactJson(value: unknown, indent?: number): string {
  return stringify(value, undefined, indent, SIGNED_ZERO) ?? '';
}

/** Arrays, maps and rows are written as JSON. */
export function valueText(value: Value): string {
  if (Object.is(value, -0)) return NEGATIVE_ZERO;
  return typeof value === 'object' && value !== null ? exactJson(value) : String(value);
}

export function csvLine(row: Row): string {
  return lineOf(row, NEEDS_QUOTES);
}

/** A whole file, in which an apostrophe keeps a spreadsheet from evaluating text. Numbers stay as they are. */
export function spreadsheetCsv(columns: readonly Column[], rows: readonly Row[]): string {
  const isNumber = columns.map(({ type }) => isNumberType(type));
  const cells = (row: Row): Row => row.map((value, index) => (isNumber[index] ? value : asText(value)));
  return [columns.map(({ name }) => asText(name)), ...rows.map(cells)]
    .map((row) => lineOf(row, MAY_BE_SPLIT))
    .join('');
}

function asText(value: Value): Value {
  return typeof value === 'string' && FORMULA_START.test(value) ? `'${value}` : value;
}

function lineOf(row: Row, needsQuotes: RegExp): string {
  return `${row.map((value) => csvCell(value, needsQuotes)).join(',')}\n`;
}

/** NULL is a bare empty cell and the empty string is `""`, which is how seeds and fixtures are read. */
function csvCell(value: Value, needsQuotes: RegExp): string {
  if (value === null) return '';
  const text = valueText(value);
  return needsQuotes.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
