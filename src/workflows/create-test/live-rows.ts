import { UserError } from '../../core/errors.ts';
import { sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import { conditionsOf } from '../../core/sql/lineage/conditions.ts';
import { queryLineage, type Tables } from '../../core/sql/lineage/query-lineage.ts';
import { mayRead } from '../../core/sql/lineage/uses.ts';
import { type Column, quoteColumns, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import { queryOf } from '../../core/sql/select-scope.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import type { Row, Trino } from '../../core/trino/trino.ts';
import { viewOf } from '../../engine/names.ts';
import { sampleTables } from '../../engine/sample/sample-tables.ts';
import type { Workspace } from '../../engine/workspace.ts';
import type { Project } from '../../project/project.ts';
import type { Rows } from './test-file.ts';

/** The tested model's query, after those of the EMBEDDED models in it. By key. */
export type Queries = ReadonlyMap<string, Tokens>;

/** By key. */
export type Inputs = ReadonlyMap<string, Rows>;

/** A table that the test must give rows for. */
export interface Parent {
  readonly key: string;
  /** Where its rows are. */
  readonly table: TableName;
  /** Only those that the queries read. */
  readonly columns: readonly Column[];
  /** Grouped columns come first, so that the first rows fill a group. */
  readonly order: readonly Column[];
}

export function isOrderable({ type }: Column): boolean {
  return !/^(?:array|map|row|json)\b/.test(type);
}

export async function findParents(
  { trino, store }: Workspace,
  { config, models }: Project,
  queries: Queries,
  environment: string,
): Promise<Parent[]> {
  const release = (await store.read()).environments.get(environment)?.release;
  const tested = [...queries.keys()].at(-1);
  const names = [...queries.values()].flatMap((tokens) =>
    scanTables(tokens, config.catalog).map(({ name }) => name),
  );
  const found = new Map<string, Omit<Parent, 'order'>>();
  for (const [key, name] of new Map(names.map((each) => [tableKey(each), each]))) {
    if (queries.has(key) && key !== tested) continue;
    const deployment = release?.[key];
    if (!deployment && models.some((model) => model.key === key)) {
      throw new UserError(`${key} is not built in ${environment}, so it has no rows to take.`, {
        code: 'no-plan',
        fix: 'Run `ldk plan` first.',
      });
    }
    const table = deployment ? (deployment.table ?? viewOf(deployment, environment)) : name;
    const columns = await describeQuery(trino, sql`SELECT * FROM ${quoteTable(table)}`);
    found.set(key, {
      key,
      table,
      columns: columns.map(({ name: column, type }) => ({ name: column.toLowerCase(), type })),
    });
  }
  const lineages = [...queries.values()].map((tokens) =>
    queryLineage(tokens, tablesOf([...found.values()], config.catalog)),
  );
  const mentions = lineages.flatMap((lineage) => lineage.mentions);
  const grouped = lineages.flatMap(({ rows }) => rows.filter(({ kind }) => kind === 'grouping'));
  return [...found.values()].map(({ key, table, columns: all }) => {
    const read = all.filter(({ name }) => mentions.some((use) => mayRead(use, key, name)));
    const columns = read.length > 0 ? read : all.slice(0, 1);
    const first = columns.filter(({ name }) => grouped.some((use) => mayRead(use, key, name)));
    return { key, table, columns, order: [...new Set([...first, ...columns])].filter(isOrderable) };
  });
}

function tablesOf(parents: readonly Pick<Parent, 'key' | 'columns'>[], catalog: string): Tables {
  return { catalog, columnsOf: (name) => parents.find(({ key }) => key === tableKey(name))?.columns };
}

/** The last day in each column of dates, short of those that stand for "no end". */
export async function lastDays(trino: Trino, parents: readonly Parent[]): Promise<string[]> {
  const days: string[] = [];
  for (const { table, columns } of parents) {
    const items = columns
      .filter(({ type }) => /^(?:date|timestamp)/.test(type))
      .map(({ name }) => `CAST(${quoteIdentifier(name)} AS date)`)
      .map((day) => `max(${day}) FILTER (WHERE year(${day}) BETWEEN 1970 AND 2998)`);
    if (items.length === 0) continue;
    const { rows } = await trino.query(`SELECT ${items.join(', ')} FROM ${quoteTable(table)}`);
    days.push(...rows.flat().flatMap((day) => (day === null ? [] : String(day))));
  }
  return [...new Set(days)].sort().reverse();
}

/**
 * Samples that may give output, the likeliest first: rows that join and pass all of the filters; any of them, for a
 * table that is read twice; none of them; and rows that need not join, for a query that looks for those.
 */
export async function* candidateInputs(
  trino: Trino,
  parents: readonly Parent[],
  queries: Queries,
  { catalog, limit }: { readonly catalog: string; readonly limit: number },
): AsyncGenerator<Inputs> {
  const { joins, filters } = conditionsOf(
    [...queries].map(([key, tokens]) => [key, queryOf(tokens)] as const),
    tablesOf(parents, catalog),
  );
  const tried = new Set<string>();
  for (const [operator, followed] of [
    [' AND ', joins],
    [' OR ', joins],
    [undefined, joins],
    [undefined, []],
  ] as const) {
    const tables = parents.map(({ key, table, columns, order }) => {
      const terms = operator
        ? filters.filter((filter) => filter.table === key).map((filter) => `try(${filter.sql})`)
        : [];
      const where = terms.length > 0 ? ` WHERE ${terms.join(operator)}` : '';
      const query = sql`SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)}${where}`;
      return { key, query, isFiltered: terms.length > 0, limit, orderBy: order };
    });
    const attempt = JSON.stringify([tables, followed]);
    if (tried.has(attempt)) continue;
    tried.add(attempt);
    const inputs = new Map(parents.map(({ key, columns }) => [key, { columns, rows: [] as Row[] }]));
    await sampleTables(trino, tables, followed, async (key, rows) => {
      for (const row of rows) inputs.get(key)?.rows.push(row);
    });
    yield inputs;
  }
}
