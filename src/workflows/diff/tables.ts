import { UserError } from '../../core/errors.ts';
import type { Mask } from '../../core/mask.ts';
import { bothSides, type Pair, type Side } from '../../core/sql/comparable.ts';
import { sql } from '../../core/sql/fragment.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import { shapeOf } from '../../core/sql/types.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino, Value } from '../../core/trino/trino.ts';
import { didYouMean } from '../../core/words.ts';
import { namedViews } from '../../engine/warehouse/warehouse.ts';
import type { Config } from '../../project/config/config.ts';
import { maskValue } from './mask.ts';
import { sessionForTables } from './session.ts';
import type { Comparison, Group, SharedColumn } from './statement.ts';
import { tally } from './tally.ts';

export const DEFAULT_SAMPLES = 5;
export const MAX_SAMPLES = 100;

export interface DiffOptions {
  /** The columns that identify a row. With none, whole rows are counted. */
  readonly key?: readonly string[] | undefined;
  /** How many rows to give of each kind. */
  readonly samples?: number | undefined;
  /** Hides secrets in those rows. */
  readonly mask?: Mask | undefined;
}

/** By column name. */
export type Cells = Readonly<Record<string, Value>>;

/** Rows are compared in the columns that both sides have. */
export interface TableDiff {
  readonly differs: boolean;
  readonly key: readonly string[];
  readonly columns: {
    readonly added: readonly Column[];
    readonly dropped: readonly Column[];
    readonly retyped: readonly ({ readonly name: string } & Pair<string>)[];
    /** `share` is of the rows that both sides have, from 0 to 1. */
    readonly changed: readonly { readonly name: string; readonly rows: number; readonly share: number }[];
  };
  readonly rows: Pair<number> & Readonly<Record<'added' | 'removed' | 'changed' | 'unchanged', number>>;
  /** How many keys repeat. Their rows cannot be paired, so they are counted whole, and are never `changed`. */
  readonly duplicateKeys: Pair<number>;
  readonly samples: {
    readonly added: readonly RowSample[];
    readonly removed: readonly RowSample[];
    /** Each side has only the columns that changed. */
    readonly changed: readonly ({ readonly key: Cells } & Pair<Cells>)[];
    /** With the number of rows on each side. */
    readonly duplicateKeys: readonly ({ readonly key: Cells } & Pair<number>)[];
  };
}

export interface RowSample {
  readonly row: Cells;
  readonly times: number;
}

/** Rows to compare. */
export interface Relation {
  readonly query: string;
  readonly columns: readonly Column[];
}

/** Compares any two tables or views of one cluster. It only reads, and no more than the samples leave Trino. */
export async function diffTables(
  trino: Trino,
  tables: Pair<TableName>,
  { config, ...options }: DiffOptions & { readonly config?: Config | undefined } = {},
): Promise<TableDiff> {
  const [before, after] = await Promise.all([
    readTable(trino, tables.before),
    readTable(trino, tables.after),
  ]);
  const names = Object.values(tables);
  // A source's catalog may refuse the listing, which only chooses a session.
  const views = config && !config.remote ? await namedViews(trino, names).catch(() => undefined) : undefined;
  const areTables = views && names.every((name) => !views.has(tableKey(name)));
  return diffRelations(areTables ? await sessionForTables(trino, config) : trino, { before, after }, options);
}

export async function relationOf(trino: Trino, query: string): Promise<Relation> {
  return { query, columns: await describeQuery(trino, sql`${query}`) };
}

export async function diffRelations(
  trino: Trino,
  relations: Pair<Relation>,
  { key: typed = [], samples = DEFAULT_SAMPLES, mask = String }: DiffOptions,
): Promise<TableDiff> {
  const columns = bothSides((side) => relations[side].columns);
  const shared = sharedColumns(columns);
  const key = [...new Set(typed.map((name) => name.toLowerCase()))].map(
    (name) => shared.find((column) => column.name === name) ?? refuseKey(name, [columns]),
  );
  const others = shared.filter((column) => !key.includes(column));
  const comparison: Comparison = {
    tables: bothSides((side) => ({ query: relations[side].query, width: columns[side].length })),
    columns: [...key, ...others],
    keyLength: key.length,
    rows: key.length > 0 ? 'key' : 'whole',
    samples,
  };
  const main = await tally(trino, comparison);
  const hasDuplicates = main.duplicateKeys.before + main.duplicateKeys.after > 0;
  const tallies = [
    main,
    ...(hasDuplicates ? [await tally(trino, { ...comparison, rows: 'duplicates' })] : []),
  ];
  const total = (kind: 'added' | 'removed'): number => tallies.reduce((sum, each) => sum + each[kind], 0);
  const [added, removed, { changed }] = [total('added'), total('removed'), main];
  const kept = main.rows.before - removed;

  const cells = ({ values }: Group, side: Side, wanted: readonly SharedColumn[]): Cells =>
    Object.fromEntries(
      wanted.map((each) => [
        each.name,
        maskValue(values[side][comparison.columns.indexOf(each)] ?? null, mask),
      ]),
    );
  const rowSamples = (kind: 'added' | 'removed', side: Side): RowSample[] =>
    tallies
      .flatMap((each) => each.samples[kind])
      .slice(0, samples)
      .map((group) => ({
        row: cells(group, side, comparison.columns),
        times: Math.abs(group.counts.after - group.counts.before),
      }));
  const schema = schemaChanges(columns, shared);
  return {
    differs: added + removed + changed > 0 || Object.values(schema).some(({ length }) => length > 0),
    key: key.map(({ name }) => name),
    columns: {
      ...schema,
      changed: others.flatMap(({ name }, index) => {
        const rows = main.changedByColumn[index] ?? 0;
        return rows > 0 ? [{ name, rows, share: rows / kept }] : [];
      }),
    },
    rows: { ...main.rows, added, removed, changed, unchanged: kept - changed },
    duplicateKeys: main.duplicateKeys,
    samples: {
      added: rowSamples('added', 'after'),
      removed: rowSamples('removed', 'before'),
      changed: main.samples.changed.map((group) => {
        const edited = others.filter((_, index) => group.changed[index]);
        return { key: cells(group, 'after', key), ...bothSides((side) => cells(group, side, edited)) };
      }),
      duplicateKeys: main.samples.duplicated.map((group) => ({
        key: cells(group, group.counts.after > 0 ? 'after' : 'before', key),
        ...group.counts,
      })),
    },
  };
}

/** `pairs` are the tables that the key was meant for. */
export function refuseKey(name: string, pairs: readonly Pair<readonly Column[]>[]): never {
  const known = [...new Set(pairs.flatMap((pair) => sharedColumns(pair).map((column) => column.name)))];
  throw new UserError(`The key's column ${name} is not on both sides.`, {
    code: 'not-found',
    fix: `${didYouMean(name, known)}Both have: ${known.slice(0, 40).join(', ') || 'no column'}${known.length > 40 ? ', …' : '.'}`,
    exitCode: 2,
  });
}

export function sharedColumns(columns: Pair<readonly Column[]>): SharedColumn[] {
  const before = new Map(columns.before.map(({ name }, index) => [name.toLowerCase(), index]));
  return columns.after.flatMap((column, index) => {
    const name = column.name.toLowerCase();
    const positions = { before: before.get(name) ?? -1, after: index };
    if (positions.before < 0) return [];
    return [
      { name, positions, types: bothSides((side) => shapeOf(columns[side][positions[side]]?.type ?? '')) },
    ];
  });
}

function schemaChanges(
  columns: Pair<readonly Column[]>,
  shared: readonly SharedColumn[],
): Omit<TableDiff['columns'], 'changed'> {
  const names = new Set(shared.map(({ name }) => name));
  const only = bothSides((side) => columns[side].filter(({ name }) => !names.has(name.toLowerCase())));
  const retyped = shared
    .map(({ name, positions }) => ({
      name,
      ...bothSides((side) => columns[side][positions[side]]?.type ?? ''),
    }))
    .filter(({ before, after }) => before !== after);
  return { added: only.after, dropped: only.before, retyped };
}

async function readTable(trino: Trino, name: TableName): Promise<Relation> {
  try {
    return await relationOf(trino, `SELECT * FROM ${quoteTable(name)}`);
  } catch (error) {
    const catalog = `${quoteIdentifier(name.catalog)}.information_schema`;
    const searches: Readonly<Record<string, readonly [typed: string, listing: string]>> = {
      CATALOG_NOT_FOUND: [name.catalog, 'SHOW CATALOGS'],
      SCHEMA_NOT_FOUND: [name.schema, `SELECT schema_name FROM ${catalog}.schemata`],
      TABLE_NOT_FOUND: [
        name.table,
        `SELECT table_name FROM ${catalog}.tables WHERE table_schema = ${quoteString(name.schema)}`,
      ],
    };
    const search = error instanceof QueryError && searches[error.errorName];
    if (!search) throw error;
    const [typed, listing] = search;
    const nearest = didYouMean(typed, (await trino.query(listing)).rows.flat().map(String));
    throw new UserError(`There is no table ${tableKey(name)}.`, {
      code: 'not-found',
      fix: `${nearest}Name each table as [catalog.]schema.table.`,
      exitCode: 2,
      cause: error,
    });
  }
}
