import type { Column } from '../../../core/sql/names.ts';
import { count } from '../../../core/words.ts';
import { type Datum, isContainer, textOf } from '../../load/cells/datum.ts';
import { alignColumns, visibleText } from '../sample.ts';
import { compareRows } from './compare-rows.ts';
import type { DataRow } from './datum.ts';

interface Comparison {
  readonly columns: readonly Column[];
  readonly expected: readonly DataRow[];
  readonly actual: readonly DataRow[];
  readonly ordered: boolean;
}

interface Mismatch {
  readonly summary: string;
  readonly lines: readonly string[];
}

const SHOWN_ROWS = 10;
const NARROW = 6;

/** Undefined when the rows agree. A line with - is expected and absent; one with + is there and not expected. */
export function diffRows(comparison: Comparison): Mismatch | undefined {
  const { columns, expected, actual, ordered } = comparison;
  const { missing, unexpected, misplaced } = compareRows(columns, expected, actual);
  if (missing.length + unexpected.length > 0) {
    const summary = `other rows: ${missing.length} expected and missing (-), ${unexpected.length} not expected (+)`;
    return { summary, lines: diffTable(columns, pick(expected, missing), pick(actual, unexpected)) };
  }
  if (!ordered || misplaced === undefined) return undefined;
  const summary = `the right rows in another order, from row ${misplaced + 1} (- expected, + found)`;
  return { summary, lines: diffTable(columns, pick(expected, [misplaced]), pick(actual, [misplaced])) };
}

function diffTable(
  columns: readonly Column[],
  missing: readonly DataRow[],
  unexpected: readonly DataRow[],
): string[] {
  // Of a wide table, the first column says which row it is, and those that differ say what is wrong.
  const differing = columns.filter(
    (column, index) => index === 0 || compareRows([column], missing, unexpected).missing.length > 0,
  );
  const canNarrow = columns.length > NARROW && missing.length === unexpected.length && differing.length > 1;
  const names = (canNarrow ? differing : columns).map(({ name }) => name);
  const side = (mark: string, rows: readonly DataRow[]): string[][] => [
    ...rows
      .slice(0, SHOWN_ROWS)
      .map((row) => [mark, ...names.map((name) => cellText(row.get(name) ?? null))]),
    ...(rows.length > SHOWN_ROWS ? [[mark, `(${rows.length - SHOWN_ROWS} more)`]] : []),
  ];
  const lines = alignColumns([[' ', ...names], ...side('-', missing), ...side('+', unexpected)]);
  const hidden = columns.length - names.length;
  return hidden > 0 ? [...lines, `(and ${count(hidden, 'column')} with no difference)`] : lines;
}

function pick(rows: readonly DataRow[], indexes: readonly number[]): DataRow[] {
  return indexes.flatMap((index) => rows[index] ?? []);
}

function cellText(datum: Datum): string {
  if (datum === null) return visibleText(null);
  return isContainer(datum) ? textOf(datum) : visibleText(textOf(datum));
}
