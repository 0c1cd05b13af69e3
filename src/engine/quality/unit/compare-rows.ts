import { parse } from 'lossless-json';
import { plainNumber } from '../../../core/fraction.ts';
import type { Column } from '../../../core/sql/names.ts';
import type { SqlType } from '../../../core/sql/type-syntax.ts';
import { shapeOf } from '../../../core/sql/types.ts';
import { type Datum, isContainer, textOf, toJson } from '../../load/cells/datum.ts';
import { type DataRow, fromValue, memberOf, rowFields } from './datum.ts';
import { canonicalScalar } from './scalars.ts';

/** Rows by their index in the list that they came from. */
interface RowDifference {
  readonly missing: readonly number[];
  readonly unexpected: readonly number[];
  /** When all the rows are there: the first position that holds the wrong one. */
  readonly misplaced?: number | undefined;
}

/** Only floating-point values are numbers. All else is text, and compares exactly. */
type Comparable = null | string | number | readonly Comparable[];

interface ComparableRow {
  readonly index: number;
  /** Everything but the floats. */
  readonly exact: string;
  readonly floats: readonly number[];
}

// The tolerances of the Python tools, so that a test which passes there passes here.
const RELATIVE_TOLERANCE = 1e-5;
const ABSOLUTE_TOLERANCE = 1e-8;

/** Expected values are read as the types of the `columns` that the query gave. */
export function compareRows(
  columns: readonly Column[],
  expected: readonly DataRow[],
  actual: readonly DataRow[],
): RowDifference {
  const typed = columns.map(({ name, type }) => ({ name, type: shapeOf(type) }));
  const prepare = (row: DataRow, index: number): ComparableRow => {
    const floats: number[] = [];
    const cells = typed.map(({ name, type }) => comparable(row.get(name) ?? null, type));
    const exact = JSON.stringify(cells, (_key, cell) =>
      typeof cell === 'number' ? floats.push(cell) : cell,
    );
    return { index, exact, floats };
  };
  const [wanted, found] = [expected.map(prepare), actual.map(prepare)];
  const unmatched = new Map<string, ComparableRow[]>(found.map(({ exact }) => [exact, []]));
  // Both sides are sorted, so that floats which are all close to each other pair off in order.
  for (const row of found.toSorted(byFloats)) unmatched.get(row.exact)?.push(row);
  const missing = wanted.toSorted(byFloats).filter((row) => {
    const candidates = unmatched.get(row.exact) ?? [];
    const match = candidates.findIndex((candidate) => isSame(row, candidate));
    if (match >= 0) candidates.splice(match, 1);
    return match < 0;
  });
  const misplaced = wanted.find((row) => !isSame(row, found[row.index]))?.index;
  return { missing: indexesOf(missing), unexpected: indexesOf([...unmatched.values()].flat()), misplaced };
}

function comparable(datum: Datum, type: SqlType): Comparable {
  if (datum === null) return null;
  if (type.name === 'json') return comparableJson(parseJson(textOf(datum)));
  if (!isContainer(datum)) {
    const text = textOf(datum);
    const isFloat = (type.name === 'double' || type.name === 'real') && /\d/.test(text);
    return isFloat && Number.isFinite(Number(text)) ? Number(text) : canonicalScalar(text, type);
  }
  if (type.name === 'row') {
    return (
      rowFields(datum, type)?.map((field, index) => comparable(field, memberOf(type, index))) ?? toJson(datum)
    );
  }
  if (Array.isArray(datum)) return datum.map((item) => comparable(item, memberOf(type, 0)));
  return sortedEntries(datum).map(([key, item]) => [
    canonicalScalar(key, memberOf(type, 0)),
    comparable(item, memberOf(type, 1)),
  ]);
}

function comparableJson(datum: Datum): Comparable {
  if (datum === null) return 'null';
  if (!isContainer(datum)) return typeof datum === 'string' ? toJson(datum) : plainNumber(datum.text);
  if (Array.isArray(datum)) return datum.map(comparableJson);
  return ['object', ...sortedEntries(datum).map(([key, item]) => [key, comparableJson(item)])];
}

function parseJson(text: string): Datum {
  try {
    return fromValue(parse(text));
  } catch {
    return text;
  }
}

function sortedEntries(entries: Map<string, Datum>): [string, Datum][] {
  return [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
}

function isSame(wanted: ComparableRow, found: ComparableRow | undefined): boolean {
  const isClose = (value: number, index: number): boolean =>
    Math.abs(value - (found?.floats[index] ?? 0)) <=
    ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * Math.abs(value);
  return wanted.exact === found?.exact && wanted.floats.every(isClose);
}

function byFloats(a: ComparableRow, b: ComparableRow): number {
  return (
    a.floats.map((value, index) => value - (b.floats[index] ?? 0)).find(Boolean) ??
    a.floats.length - b.floats.length
  );
}

function indexesOf(rows: readonly ComparableRow[]): number[] {
  return rows.map(({ index }) => index).sort((a, b) => a - b);
}
