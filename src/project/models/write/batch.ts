import { type Sql, type SqlTemplate, sql } from '../../../core/sql/fragment.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import type { Interval } from '../../../core/sql/macro-context.ts';
import { type Column, quoteColumns, quoteTable, type TableName } from '../../../core/sql/names.ts';
import type { Model } from '../model.ts';
import type { KeyPart } from './keys.ts';
import { tableOptions } from './partitioning.ts';

/** One evaluation's rows, and the table that they are for. */
export interface Batch {
  readonly model: Model;
  readonly target: TableName;
  /** All of the target's columns. */
  readonly stored: readonly Column[];
  /** Those that `rows` has. */
  readonly columns: readonly Column[];
  /** A staged table's name, or a query in brackets. */
  readonly rows: Sql;
  readonly window?: Interval | undefined;
  /** When the source looked as the batch shows it. */
  readonly observedAt: number;
  /** Whether the target already holds a later window than this one, as under a `lookback`. */
  readonly isOvertaken: boolean;
  /**
   * - `empty`: the target was just created. `unloaded`: it has never held a whole interval.
   * - `restated`: it has rows, but no interval counts as loaded any more.
   */
  readonly past: 'empty' | 'unloaded' | 'restated' | 'loaded';
  readonly render: (template: SqlTemplate) => Tokens;
  readonly keyParts: (templates: readonly SqlTemplate[]) => KeyPart[];
}

/** How a kind puts a batch into its table. */
export interface Write {
  readonly commit: Commit;
  /** The rows that audits would see after the commit. Absent when only the commit can tell. */
  readonly preview?: Sql | undefined;
  /** Expressions that no two of the batch's rows may share. */
  readonly uniqueKey?: readonly Sql[];
  /** A query for the count and the checksums of the rows that are left out for want of a time. */
  readonly untimed?: Sql;
}

/** One statement, which Iceberg applies whole or not at all. */
export interface Commit {
  readonly statement: Sql;
  /** The rows that it writes, as a table's name or a query in brackets. */
  readonly rows: Sql;
  /** A bound on their partitions, where one is known without counting. */
  readonly mostPartitions?: number | undefined;
}

export function selectRows({ columns, rows }: Pick<Batch, 'columns' | 'rows'>): Sql {
  return sql`SELECT ${quoteColumns(columns)} FROM ${rows}`;
}

/** The target's rows that match none of `marked`, and then the batch's. `marked` has an `ldk_marker` that is never NULL. */
export function rowsAfter(batch: Batch, marked: Sql, on: Sql): Sql {
  return sql`SELECT ${batch.columns.map((column) => `target.${quoteColumns([column])}`).join(', ')}
FROM ${quoteTable(batch.target)} AS target
LEFT JOIN (${marked}) AS source ON ${on} WHERE source.ldk_marker IS NULL
UNION ALL ${selectRows(batch)}`;
}

/** Adds all of the batch's rows. */
export function insertRows(batch: Pick<Batch, 'target' | 'columns' | 'rows'>): Commit {
  const { target, columns, rows } = batch;
  return {
    statement: sql`INSERT INTO ${quoteTable(target)} (${quoteColumns(columns)})\n${selectRows(batch)}`,
    rows,
  };
}

export function replaceWith(
  { model, target, stored }: Pick<Batch, 'model' | 'target' | 'stored'>,
  query: Sql,
): Commit {
  const statement = sql`CREATE OR REPLACE TABLE ${quoteTable(target)}${tableOptions(model, stored)} AS\n${query}`;
  return { statement, rows: sql`(${query})` };
}

export function replaceTable(batch: Batch): Write {
  return { commit: replaceWith(batch, selectStored(batch)), preview: selectRows(batch) };
}

/** The batch's rows with every stored column, which is NULL where the model no longer fills it. */
function selectStored({ stored, columns, rows }: Batch): Sql {
  const cells = stored.map((column) => {
    const filled = columns.some(({ name }) => name === column.name);
    return filled ? quoteColumns([column]) : `CAST(NULL AS ${column.type}) AS ${quoteColumns([column])}`;
  });
  return sql`SELECT ${cells.join(', ')} FROM ${rows}`;
}
