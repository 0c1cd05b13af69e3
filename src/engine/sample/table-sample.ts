import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { type JoinKey, keyText } from '../../core/sql/lineage/conditions.ts';
import { type Column, quoteColumns } from '../../core/sql/names.ts';
import { quoteString } from '../../core/sql/quote.ts';
import type { Row, Trino, Value } from '../../core/trino/trino.ts';
import { exactJson, valueText } from '../../core/trino/value-text.ts';
import { count } from '../../core/words.ts';
import { keyExpressions, type SampledTable } from './links.ts';

export type OnRows = (table: string, rows: readonly Row[]) => Promise<void>;

/** Each row's digest and keys stay in memory. */
export const MAX_SAMPLE_ROWS = 1_000_000;
/** Trino refuses a statement of over 1,000,000 characters. */
const MAX_LIST_LENGTH = 100_000;

/** The rows taken from one table so far. The same row may be found through several joins, and is taken once. */
export class TableSample {
  readonly table: SampledTable;
  rows = 0;
  readonly #trino: Trino;
  readonly #onRows: OnRows;
  /** By `keyText`: each value of the key among the rows, as one literal for each part. */
  readonly #keys: ReadonlyMap<
    string,
    { readonly key: JoinKey; readonly values: Map<string, readonly string[]> }
  >;
  /** A table may hold a row twice, so this counts them, by digest. */
  readonly #copies = new Map<string, number>();

  constructor(trino: Trino, table: SampledTable, keys: readonly JoinKey[], onRows: OnRows) {
    this.table = table;
    this.#trino = trino;
    this.#onRows = onRows;
    this.#keys = new Map(keys.map((key) => [keyText(key), { key, values: new Map() }]));
  }

  /** In the order in which they were found. */
  valuesOf(key: JoinKey): (readonly string[])[] {
    return [...(this.#keys.get(keyText(key))?.values.values() ?? [])];
  }

  /** Takes rows that meet the conditions, until the sample has `limit`. */
  async take(conditions: readonly (Sql | string)[], limit: number): Promise<void> {
    if (this.rows >= limit) return;
    const keys = [...this.#keys.values()]
      .flatMap(({ key }) => keyExpressions(key))
      .map((key, index) => `${key} AS ldk_key_${index}`);
    const where = conditions.length > 0 ? sql` WHERE ${joinSql(conditions, ' AND ')}` : '';
    const { orderBy = [] } = this.table;
    const order = orderBy.length > 0 ? ` ORDER BY ${quoteColumns(orderBy)}` : '';
    const most = String(Math.min(limit, MAX_SAMPLE_ROWS + 1));
    const query = sql`SELECT ${['*', ...keys].join(', ')} FROM (${this.table.query})${where}${order} LIMIT ${most}`;
    const seen = new Map<string, number>();
    for await (const { columns, rows } of this.#trino.stream(query)) {
      const width = columns.length - keys.length;
      const taken = rows.filter((row) => this.rows < limit && this.#admit(row, seen));
      for (const row of taken) this.#noteKeys(row.slice(width), columns.slice(width));
      await this.#onRows(
        this.table.key,
        taken.map((row) => row.slice(0, width)),
      );
    }
  }

  /** The same for rows whose key has one of the values. They are literals, so that a connector can look them up. */
  async takeMatching(
    key: JoinKey,
    values: readonly (readonly string[])[],
    limit: number,
    conditions: readonly Sql[] = [],
  ): Promise<void> {
    const parts = keyExpressions(key);
    for (const batch of inBatches(values)) {
      const lists = parts.map(
        (part, index) => `${part} IN (${[...new Set(batch.map((value) => value[index]))].join(', ')})`,
      );
      const together = `(${parts.join(', ')}) IN (${batch.map((value) => `(${value.join(', ')})`).join(', ')})`;
      await this.take([...conditions, ...lists, ...(parts.length > 1 ? [together] : [])], limit);
    }
  }

  #admit(row: Row, seen: Map<string, number>): boolean {
    const id = digest(exactJson(row));
    const copies = (seen.get(id) ?? 0) + 1;
    seen.set(id, copies);
    if (copies <= (this.#copies.get(id) ?? 0)) return false;
    this.#copies.set(id, copies);
    if (++this.rows <= MAX_SAMPLE_ROWS) return true;
    throw new UserError(`The sample of ${this.table.key} has more than ${count(MAX_SAMPLE_ROWS, 'row')}.`, {
      code: 'limit',
      fix: 'Give a lower --limit, or a narrower --where.',
    });
  }

  #noteKeys(cells: Row, columns: readonly Column[]): void {
    let start = 0;
    for (const { key, values } of this.#keys.values()) {
      const literals = key.parts.flatMap(
        (_, index) => literal(cells[start + index] ?? null, columns[start + index]?.type ?? '') ?? [],
      );
      if (literals.length === key.parts.length) values.set(JSON.stringify(literals), literals);
      start += key.parts.length;
    }
  }
}

/** None for NULL, which matches nothing, or for a nested value. */
function literal(value: Value, type: string): string | undefined {
  if (typeof value === 'object') return undefined;
  const text = valueText(value);
  if (/^(?:tinyint|smallint|integer|bigint|boolean)$/.test(type)) return text;
  if (type.startsWith('varchar')) return quoteString(text);
  return type === 'varbinary' ? `from_base64(${quoteString(text)})` : `CAST(${quoteString(text)} AS ${type})`;
}

function* inBatches(values: readonly (readonly string[])[]): Generator<(readonly string[])[]> {
  let [start, length] = [0, 0];
  for (const [index, value] of values.entries()) {
    length += value.join(', ').length + 10 * value.length;
    if (length < MAX_LIST_LENGTH && index < values.length - 1) continue;
    yield values.slice(start, index + 1);
    [start, length] = [index + 1, 0];
  }
}
