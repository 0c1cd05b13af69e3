import { groupBy } from '../../core/collections.ts';
import { type Sql, sql } from '../../core/sql/fragment.ts';
import type { Join } from '../../core/sql/lineage/conditions.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { reach } from '../../project/models/graph.ts';
import { keyExpressions, type Link, linksOf, PROBED_ROWS, type SampledTable } from './links.ts';
import { type OnRows, TableSample } from './table-sample.ts';

/**
 * Reads rows of each table such that they match along the joins. It starts at the filtered tables, or else at the
 * most detailed one, and spreads from there. Whatever a taken row refers to is taken too, even past the limit.
 */
export async function sampleTables(
  trino: Trino,
  tables: readonly SampledTable[],
  joins: readonly Join[],
  onRows: OnRows,
): Promise<void> {
  const byKey = new Map(tables.map((table) => [table.key, table]));
  const links = await linksOf(
    trino,
    byKey,
    joins.filter((join) => join.every(({ table }) => byKey.has(table))),
  );
  const samples = new Map<string, Sample>();
  for (const table of tables) {
    const keys = links.filter(({ from }) => from.table === table.key).map(({ from }) => from);
    samples.set(
      table.key,
      Object.assign(new TableSample(trino, table, keys, onRows), { size: await sizeOf(trino, table) }),
    );
  }
  await new Sampling(samples, links).run();
}

/** Deeper than a hierarchy goes. A table in which each row refers to the next would otherwise be read whole. */
const MAX_ROUNDS = 20;

/** `size` is infinite if the table has more rows than ldk counts. */
type Sample = TableSample & { readonly size: number };

async function sizeOf(trino: Trino, { query }: SampledTable): Promise<number> {
  const { rows } = await trino.query(
    sql`SELECT count(*) FROM (SELECT 1 FROM (${query}) LIMIT ${String(PROBED_ROWS + 1)})`,
  );
  const size = Number(rows[0]?.[0]);
  return size > PROBED_ROWS ? Number.POSITIVE_INFINITY : size;
}

function isWhole({ rows, size, table }: Sample): boolean {
  return rows >= size && !table.isFiltered;
}

class Sampling {
  readonly #samples: ReadonlyMap<string, Sample>;
  /** By the table that they leave. */
  readonly #links: ReadonlyMap<string, readonly Link[]>;
  /** The filtered tables, and those that refer to one, directly or not. */
  readonly #narrowed: ReadonlySet<string>;
  readonly #reached = new Set<Sample>();
  /** How many values of each lookup have been looked up. */
  readonly #followed = new Map<Link, number>();

  constructor(samples: ReadonlyMap<string, Sample>, links: readonly Link[]) {
    this.#samples = samples;
    this.#links = groupBy(links, ({ from }) => from.table);
    const lookups = groupBy(
      links.filter(({ isLookup }) => isLookup),
      ({ to }) => to.table,
    );
    const filtered = [...samples].flatMap(([key, { table }]) => (table.isFiltered ? key : []));
    const referring = reach(filtered, (key) => lookups.get(key)?.map(({ from }) => from.table) ?? []);
    this.#narrowed = new Set([...filtered, ...referring]);
  }

  async run(): Promise<void> {
    const ancestors = new Map([...this.#samples.values()].map((sample) => [sample, this.#ancestors(sample)]));
    const depth = (sample: Sample): number => ancestors.get(sample)?.size ?? 0;
    const childrenFirst = [...ancestors.keys()].sort((a, b) => depth(b) - depth(a) || b.size - a.size || 0);
    for (const sample of childrenFirst.filter(({ table }) => table.isFiltered)) await this.#fill(sample);
    for (const sample of childrenFirst) {
      await this.#spread();
      if (!this.#reached.has(sample)) await this.#fill(sample);
    }
    await this.#spread();
    // Further rows cost no match if the table is small, or if all that refers to it is there already.
    for (const sample of childrenFirst) {
      const fits = [...(ancestors.get(sample) ?? [])].every(({ size, table }) => size <= table.limit);
      const children = this.#from(sample)
        .filter((link) => !link.leadsToParent)
        .map((link) => this.#target(link));
      if (fits || (children.length > 0 && children.every(isWhole))) await this.#fill(sample);
    }
  }

  async #fill(sample: Sample): Promise<void> {
    if (sample.rows < sample.size) await sample.take(this.#withinFilters(sample), sample.table.limit);
    await this.#lookUpFrom(sample);
  }

  /** Gives each table that is joined to a reached one rows that match, along the join with the most values. */
  async #spread(): Promise<void> {
    for (;;) {
      const [link] = [...this.#reached]
        .flatMap((sample) => this.#from(sample))
        .filter((each) => !this.#reached.has(this.#target(each)))
        .sort((a, b) => b.keys - a.keys);
      if (!link) return;
      const target = this.#target(link);
      await target.takeMatching(
        link.to,
        this.#valuesOf(link),
        target.table.limit,
        this.#withinFilters(target),
      );
      // The table that it was reached from may have been empty.
      await (target.rows > 0 || target.size === 0 ? this.#lookUpFrom(target) : this.#fill(target));
    }
  }

  async #lookUpFrom(start: Sample): Promise<void> {
    const pending = [start];
    const rounds = new Map<Link, number>();
    for (let sample = pending.shift(); sample; sample = pending.shift()) {
      this.#reached.add(sample);
      for (const link of this.#from(sample).filter(({ isLookup }) => isLookup)) {
        const [target, values] = [this.#target(link), this.#valuesOf(link)];
        const fresh = values.slice(this.#followed.get(link) ?? 0);
        this.#followed.set(link, values.length);
        const round = rounds.get(link) ?? 0;
        if (fresh.length === 0 || round === MAX_ROUNDS) continue;
        rounds.set(link, round + 1);
        if (target.rows < target.size) await target.takeMatching(link.to, fresh, Number.POSITIVE_INFINITY);
        pending.push(target);
      }
    }
  }

  /** Leaves out the rows that refer to what another table's filter leaves out. */
  #withinFilters(sample: Sample, trail: readonly Sample[] = []): Sql[] {
    return this.#from(sample).flatMap((link) => {
      const parent = this.#target(link);
      if (!link.isLookup || !this.#narrowed.has(link.to.table) || [sample, ...trail].includes(parent))
        return [];
      const inner = link.leadsToParent ? this.#withinFilters(parent, [sample, ...trail]) : [];
      if (!parent.table.isFiltered && inner.length === 0) return [];
      const rows = inner.reduce(
        (query, condition) => sql`SELECT * FROM (${query}) WHERE ${condition}`,
        parent.table.query,
      );
      const [ours, theirs] = [keyExpressions(link.from), keyExpressions(link.to)];
      const unset = ours.map((part) => `${part} IS NULL`).join(' OR ');
      return sql`(${unset} OR (${ours.join(', ')}) IN (SELECT ${theirs.join(', ')} FROM (${rows})))`;
    });
  }

  /** The table, and all that it refers to, directly or not. */
  #ancestors(start: Sample): Set<Sample> {
    const found = new Set([start]);
    for (const sample of found)
      for (const link of this.#from(sample)) if (link.leadsToParent) found.add(this.#target(link));
    return found;
  }

  #from({ table }: Sample): readonly Link[] {
    return this.#links.get(table.key) ?? [];
  }

  #target({ to }: Link): Sample {
    return this.#samples.get(to.table) as Sample;
  }

  #valuesOf({ from }: Link): (readonly string[])[] {
    return this.#samples.get(from.table)?.valuesOf(from) ?? [];
  }
}
