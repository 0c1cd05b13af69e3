import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { type Join, type JoinKey, keyText } from '../../core/sql/lineage/conditions.ts';
import type { Column } from '../../core/sql/names.ts';
import type { Trino } from '../../core/trino/trino.ts';

/** A table to sample. */
export interface SampledTable {
  readonly key: string;
  /** A query for the rows that may be taken, as they are to be given. */
  readonly query: Sql;
  /** The same rows, if another query gives them for less work. Only counts are read from it. */
  readonly counted?: Sql;
  /** The query leaves rows out, so the tables that refer to this one must follow it. */
  readonly isFiltered: boolean;
  /** Only rows that others refer to may go beyond it. */
  readonly limit: number;
  /** Makes the sample the same each time, at the cost of reading the whole table. */
  readonly orderBy?: readonly Column[];
}

/** A join, as seen from one of its tables. */
export interface Link {
  readonly from: JoinKey;
  readonly to: JoinKey;
  /** `to` has few rows for a key, as customers have for orders, so each sampled key gets all of them. */
  readonly isLookup: boolean;
  /** And the other way round there are more. */
  readonly leadsToParent: boolean;
  /** How many values `from` has, as far as ldk looked. */
  readonly keys: number;
}

interface KeyCounts {
  readonly rows: number;
  readonly keys: number;
}

/** Enough to meet a repeated key, and cheap on a table of any size. */
export const PROBED_ROWS = 100_000;
/** Leaves room for a dimension that keeps versions. */
const MOST_ROWS_PER_KEY = 10;

/** A failed cast would end the query, and its message would show the value. */
export function keyExpressions({ parts }: JoinKey): string[] {
  return parts.map(({ sql: text, isComputed }) => (isComputed ? `try(${text})` : text));
}

/** Both directions of each join. The data tells which side refers to which, since SQL does not. */
export async function linksOf(
  trino: Trino,
  tables: ReadonlyMap<string, SampledTable>,
  joins: readonly Join[],
): Promise<Link[]> {
  const counted = new Map<string, KeyCounts>();
  const links: Link[] = [];
  for (const join of joins) {
    const counts: KeyCounts[] = [];
    for (const key of join) {
      const table = tables.get(key.table) as SampledTable;
      const found = counted.get(keyText(key)) ?? (await countKeys(trino, table.counted ?? table.query, key));
      counted.set(keyText(key), found);
      counts.push(found);
    }
    const [a, b] = counts as [KeyCounts, KeyCounts];
    links.push(link(join[0], join[1], a, b), link(join[1], join[0], b, a));
  }
  return links;
}

function link(from: JoinKey, to: JoinKey, here: KeyCounts, there: KeyCounts): Link {
  const [ours, theirs] = [here, there].map(({ rows, keys }) => (keys > 0 ? rows / keys : 1)) as [
    number,
    number,
  ];
  const isLookup = theirs <= Math.min(ours, MOST_ROWS_PER_KEY);
  return {
    from,
    to,
    isLookup,
    leadsToParent: isLookup && (theirs < ours || there.keys > here.keys),
    keys: here.keys,
  };
}

async function countKeys(trino: Trino, query: Sql, key: JoinKey): Promise<KeyCounts> {
  const parts = keyExpressions(key);
  const present = joinSql(
    parts.map((part) => `${part} IS NOT NULL`),
    ' AND ',
  );
  const { rows } = await trino.query(
    sql`SELECT count(*), count(DISTINCT ROW(${parts.join(', ')})) FROM (SELECT * FROM (${query}) LIMIT ${String(PROBED_ROWS)}) WHERE ${present}`,
  );
  return { rows: Number(rows[0]?.[0]), keys: Number(rows[0]?.[1]) };
}
