import { groupBy } from '../../core/collections.ts';
import { bothSides, comparable, type Pair, type Side } from '../../core/sql/comparable.ts';
import type { SqlType } from '../../core/sql/type-syntax.ts';
import type { Row, Value } from '../../core/trino/trino.ts';

const SORT_COLUMNS = 16;
/** Rows are numbered in so many shares, so that no one worker gets them all. */
const SHARES = 8;
/** Samples are the first by key among so many rows of each share. To sort every row would take as long as to compare it. */
const CANDIDATES = 128;
/** Trino plans in a time that grows with the square of a query's width, so the columns after these travel in ROWs. */
const SINGLE_COLUMNS = 64;
/** The code for one ROW must fit in a Java method. */
const PACKED_COLUMNS = 32;

/** A column that both tables have. */
export interface SharedColumn {
  readonly name: string;
  readonly positions: Pair<number>;
  readonly types: Pair<SqlType>;
}

export interface Comparison {
  readonly tables: Pair<{ readonly query: string; readonly width: number }>;
  /** The key's come first. */
  readonly columns: readonly SharedColumn[];
  readonly keyLength: number;
  /** `key` pairs the rows whose key is unique, `duplicates` counts the others whole, and `whole` counts all so. */
  readonly rows: 'key' | 'duplicates' | 'whole';
  readonly samples: number;
}

/** The rows of both tables that have one key, or that are the same. */
export interface Group {
  readonly counts: Pair<number>;
  /** In the order of the comparison's columns. */
  readonly values: Pair<Row>;
  /** For each column after the key. */
  readonly changed: readonly boolean[];
}

/** The rows whose key's hash leaves this remainder. */
export interface Slice {
  readonly index: number;
  readonly of: number;
}

/**
 * Reads each table once, and gives one row. The tables are stacked and grouped, because a join would multiply
 * duplicate keys and drop NULL ones.
 */
export function comparisonSql(comparison: Comparison, slice: Slice): string {
  const { rows, samples } = comparison;
  const fields = fieldsOf(comparison);
  const ids = fields.flatMap(({ id }) => id ?? []);
  const paired = fields.slice(ids.length);
  const flags = paired.map((_, index) => `changed${index}`);
  const differences = paired.map((field, index) => {
    const tests = field.columns.map(({ types }, at) => {
      const { before, after } = bothSides((side) =>
        comparable(part(field, field.shown[side], at), side, types),
      );
      return `(${before}) IS DISTINCT FROM (${after})`;
    });
    return `${field.isPacked ? `ARRAY[${tests.join(', ')}]` : tests} AS changed${index}`;
  });
  const anyChanged = paired.map(({ isPacked }, index) =>
    isPacked ? `contains(changed${index}, true)` : `changed${index}`,
  );
  const counted = rows === 'key' ? 'n_before <= 1 AND n_after <= 1' : 'true';
  const kinds = {
    added: `${counted} AND n_after > n_before`,
    removed: `${counted} AND n_before > n_after`,
    changed: `n_before = 1 AND n_after = 1 AND ${anyOf(anyChanged)}`,
    duplicated: `NOT (${counted})`,
  };
  const results = [
    'sum(n_before)',
    'sum(n_after)',
    `sum(n_after - n_before) FILTER (WHERE kind = 'added')`,
    `sum(n_before - n_after) FILTER (WHERE kind = 'removed')`,
    `count_if(kind = 'changed')`,
    `count_if(kind = 'duplicated' AND n_before > 1)`,
    `count_if(kind = 'duplicated' AND n_after > 1)`,
    ...Object.keys(kinds).map((kind) => (samples > 0 ? firstSamples(kind, samples) : 'NULL')),
    ...paired.flatMap((field, index) =>
      field.columns.map((_, at) => `count_if(kind = 'changed' AND ${part(field, `changed${index}`, at)})`),
    ),
  ];
  const cases = Object.entries(kinds).map(([kind, test]) => `WHEN ${test} THEN '${kind}'`);
  const classified = `SELECT *, CASE ${cases.join(' ')} END AS kind
FROM (SELECT ${['*', ...differences].join(',\n  ')}
FROM (${groupsSql(comparison, fields, slice)}))`;
  const source = samples > 0 ? withSamples(classified, fields, flags) : classified;
  return `SELECT ${results.join(',\n  ')}\nFROM (${source})`;
}

/** Gives some rows of each kind a `sample`. Not with `min_by(x, y, n)`, which corrupts a ROW that holds NULLs. */
function withSamples(classified: string, fields: readonly Field[], flags: readonly string[]): string {
  const order = fields.flatMap(({ id }) => id ?? []).slice(0, SORT_COLUMNS);
  const shown = shownNames(fields);
  const counts = ['n_before', 'n_after'];
  // Rows that are the same go on without their values.
  const values = [...new Set([...order, ...shown])].map((name) => `IF(kind IS NOT NULL, ${name}) AS ${name}`);
  const kept = ['kind', `random(${SHARES}) AS share`, ...counts, ...flags, ...values];
  const place = rowOf(order.map((id) => `IF(${id} IS NULL, ARRAY[], ARRAY[${id}])`));
  const sample = rowOf([place, ...counts, ...shown, ...flags]);
  return `SELECT *, IF(kind IS NOT NULL AND position <= ${CANDIDATES}, ${sample}) AS sample
FROM (SELECT *, row_number() OVER (PARTITION BY kind, share) AS position
FROM (SELECT ${kept.join(', ')}
FROM (${classified})))`;
}

function firstSamples(kind: string, limit: number): string {
  const all = `array_agg(sample) FILTER (WHERE kind = '${kind}' AND position <= ${CANDIDATES})`;
  return `slice(array_sort(${all}, (x, y) -> IF(x[1] < y[1], -1, IF(x[1] = y[1], 0, 1))), 1, ${limit})`;
}

/** Reads one of the statement's samples. */
export function groupOf(sample: Value, comparison: Comparison): Group {
  const fields = fieldsOf(comparison);
  const names = shownNames(fields);
  const [, before, after, ...cells]: Row = Object.values(sample ?? {});
  const values = new Map(names.map((name, index) => [name, cells[index]]));
  return {
    counts: { before: Number(before), after: Number(after) },
    values: bothSides((side) =>
      fields.flatMap(({ shown, columns, isPacked }) => {
        const value = values.get(shown[side]) ?? null;
        const parts: Row = isPacked ? Object.values(value ?? {}) : [value];
        return columns.map((_, at) => parts[at] ?? null);
      }),
    ),
    changed: cells.slice(names.length).flat().map(Boolean),
  };
}

function shownNames(fields: readonly Field[]): string[] {
  return [...new Set(fields.flatMap(({ shown }) => [shown.before, shown.after]))];
}

/** A row for each key, or for each distinct row, with how often each side has it. */
function groupsSql(comparison: Comparison, fields: readonly Field[], slice: Slice): string {
  const { keyLength, rows } = comparison;
  const ids = fields.flatMap(({ id }) => id ?? []);
  const carried = fields.flatMap(({ shown, id }) => (shown.before === id ? [] : Object.values(shown)));
  const key = ids.slice(0, keyLength).join(', ');
  const stacked = `SELECT * FROM (${sideSql(comparison, fields, 'before')}\nUNION ALL\n${sideSql(comparison, fields, 'after')})`;
  const sliced =
    slice.of > 1
      ? `${stacked}\nWHERE ${sliceOf(ids.slice(0, keyLength || undefined), slice.of)} = ${slice.index}`
      : stacked;
  const repeats = `greatest(sum(n_before) OVER (PARTITION BY ${key}), sum(n_after) OVER (PARTITION BY ${key}))`;
  const source =
    rows === 'duplicates'
      ? `SELECT * FROM (SELECT *, ${repeats} AS most FROM (${sliced})) WHERE most > 1`
      : sliced;
  const sums = ['sum(n_before) AS n_before', 'sum(n_after) AS n_after'];
  const groups = [...ids, ...sums, ...carried.map((name) => `arbitrary(${name}) AS ${name}`)];
  return `SELECT ${groups.join(', ')}\nFROM (${source})\nGROUP BY ${ids.join(', ') || '()'}`;
}

/** One column, or several in a ROW. */
interface Field {
  readonly columns: readonly SharedColumn[];
  readonly isPacked: boolean;
  /** Where rows are grouped by it, the name of its comparable form. */
  readonly id: string | undefined;
  /** The names of its own values. One that is comparable as it is needs no copy beside `id`. */
  readonly shown: Pair<string>;
}

function fieldsOf({ columns, keyLength, rows }: Comparison): Field[] {
  const singles = Math.max(keyLength, SINGLE_COLUMNS);
  const groups = groupBy(columns.entries(), ([index]) =>
    index < singles ? index : index - ((index - singles) % PACKED_COLUMNS),
  );
  return [...groups].map(([index, entries]) => {
    const own = entries.map(([, column]) => column);
    const id = rows !== 'key' || index < keyLength ? `id${index}` : undefined;
    const isPlain = own.every(({ types }) =>
      Object.values(bothSides((side) => comparable('value', side, types))).every((form) => form === 'value'),
    );
    const shown = bothSides((side) => (id && isPlain ? id : `${side}${index}`));
    return { columns: own, isPacked: index >= singles, id, shown };
  });
}

/** What `name`, which has something for each of the field's columns, has for one of them. */
function part({ isPacked }: Field, name: string, index: number): string {
  return isPacked ? `${name}[${index + 1}]` : name;
}

function sideSql({ tables }: Comparison, fields: readonly Field[], side: Side): string {
  const { query, width } = tables[side];
  const cells = fields.flatMap(({ id, shown, columns, isPacked }) => {
    const cell = (form: (value: string, column: SharedColumn) => string): string => {
      const parts = columns.map((column) => form(`c${column.positions[side]}`, column));
      return isPacked ? rowOf(parts) : parts.join();
    };
    const own = bothSides((each) => `${each === side ? cell(String) : 'NULL'} AS ${shown[each]}`);
    return [
      ...(id ? [`${cell((value, { types }) => comparable(value, side, types))} AS ${id}`] : []),
      ...(shown.before === id ? [] : Object.values(own)),
    ];
  });
  const counts = bothSides((each) => `BIGINT '${Number(each === side)}' AS n_${each}`);
  const names = Array.from({ length: width }, (_, index) => `c${index}`);
  return `SELECT ${[...Object.values(counts), ...cells].join(', ')}\nFROM (\n${query}\n) AS t (${names.join(', ')})`;
}

function sliceOf(ids: readonly string[], slices: number): string {
  const texts = ids.slice(0, SINGLE_COLUMNS).map((id) => `CAST(${id} AS varchar)`);
  return `crc32(xxhash64(to_utf8(concat_ws(',', ${texts.join(', ')})))) % ${slices}`;
}

function rowOf(fields: readonly string[]): string {
  return `ROW(${fields.join(', ') || 'false'})`;
}

function anyOf(flags: readonly string[]): string {
  return `(${flags.join(' OR ') || 'false'})`;
}
