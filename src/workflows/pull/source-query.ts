import { asUserError, misuse, UserError } from '../../core/errors.ts';
import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { type Column, quoteTable } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { writeRiskOfText } from '../../core/sql/read-only.ts';
import { nest } from '../../core/sql/token-groups.ts';
import { castToStored, icebergType, shapeOf } from '../../core/sql/types.ts';
import { holdsNested } from '../../engine/load/cells/shape.ts';
import { hashed } from './hash.ts';
import { columnId, type Mask } from './masks.ts';
import { findSource } from './names.ts';
import type { PullSource } from './sources.ts';

const NAMED_FILTER = /^\s*([\w."-]+)\s*:(?!:)(.*)$/s;

/** The conditions of each table, by key. One may leave out `table:` if only one table is pulled. */
export function readFilters(
  typed: readonly string[],
  pulled: readonly PullSource[],
  all: readonly PullSource[],
): Map<string, Sql[]> {
  const filters = new Map<string, Sql[]>();
  for (const each of typed) {
    const [, table, text = each] = NAMED_FILTER.exec(each) ?? [];
    if (table === undefined && pulled.length !== 1)
      throw misuse(
        '--where does not say which table it filters.',
        `Start it with one, as in --where "${pulled[0]?.name.table ?? 'orders'}: …".`,
      );
    const source = table === undefined ? (pulled[0] as PullSource) : findSource(table, all);
    if (!pulled.includes(source))
      throw misuse(
        `--where filters ${source.key}, which is not pulled.`,
        'Name that table too, or leave out the filter.',
      );
    filters.set(source.key, [...(filters.get(source.key) ?? []), readCondition(text)]);
  }
  return filters;
}

function readCondition(text: string): Sql {
  const tokens = tokenize({ text, place: { file: '--where', line: 1, column: 1 } });
  // Brackets that pair up keep the text within the WHERE.
  nest(tokens);
  const condition = sql`(${toSql(tokens)})`;
  const risk = writeRiskOfText(`SELECT 1 WHERE ${condition.text}`);
  if (!risk) return condition;
  throw misuse(
    risk.cause === 'tableFunction'
      ? `--where calls ${risk.name}, which may write.`
      : `--where is not one SQL condition: ${text.trim()}`,
    "Write what would follow WHERE, such as status = 'paid'.",
  );
}

/** A source's rows as they may leave the gateway. The filter sees the clear values, and nothing above it does. */
export function sourceQuery(
  { key, remoteName }: PullSource,
  columns: readonly Column[],
  masks: ReadonlyMap<string, Mask>,
  filters: readonly Sql[],
): Sql {
  const items = columns.map((column) => {
    const id = columnId(key, column.name);
    return `${cell(column, id, masks.get(id))} AS ${quoteIdentifier(column.name)}`;
  });
  const where = filters.length > 0 ? sql` WHERE ${joinSql(filters, ' AND ')}` : '';
  return sql`SELECT ${items.join(', ')} FROM ${quoteTable(remoteName)}${where}`;
}

function cell({ name, type }: Column, id: string, mask: Mask | undefined): string {
  const [column, shape, fault] = [quoteIdentifier(name), shapeOf(type), unloadable(type)];
  if (mask === 'blank') return `CAST(NULL AS ${fault ? 'varchar' : icebergType(type)})`;
  if (fault) {
    throw new UserError(`${id} has the type ${type}, which a fixture cannot keep exactly.`, {
      code: 'type',
      details: [fault],
      fix: `Leave out its values with --blank ${id}, or name the tables to pull without this one.`,
    });
  }
  // Iceberg keeps no zone, and the text of a time in another may fit two instants.
  const value = shape.name === 'timestamp with time zone' ? `at_timezone(${column}, 'UTC')` : column;
  if (mask) return hashed(value, shape, mask);
  return shape.name === 'ipaddress' || holdsNested(shape, 'ipaddress') ? castToStored(column, type) : value;
}

function unloadable(type: string): string | undefined {
  try {
    icebergType(type);
    return holdsNested(shapeOf(type), 'varbinary')
      ? 'ldk loads no varbinary inside an array, map or row.'
      : undefined;
  } catch (error) {
    return asUserError(error).message;
  }
}
