import type { Progress } from '../../core/progress.ts';
import { quoteTable, type TableName } from '../../core/sql/names.ts';
import { quoteIdentifier, quoteString } from '../../core/sql/quote.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Fixture } from '../../project/fixtures.ts';
import type { CommentedTable } from './table-comments.ts';

/** What a fixture's table says of itself. */
interface FixtureMark {
  readonly version: string;
  /** How many commits an Iceberg table had before this load. */
  readonly earlierCommits: number;
}

interface FixtureSite {
  readonly trino: Trino;
  readonly projectId: string;
  readonly fixtures: readonly Fixture[];
  readonly postgresCatalogs: readonly string[];
  readonly existing: ReadonlyMap<string, CommentedTable>;
}

/** The comment is written in the same commit as the rows, so it can never describe another load's. */
export function fixtureComment(projectId: string, { version, earlierCommits }: FixtureMark): string {
  return `ldk fixture ${projectId} ${version}${earlierCommits > 0 ? ` ${earlierCommits}` : ''}`;
}

export function readFixtureComment(comment: string, projectId: string): FixtureMark | undefined {
  const [, id, version = '', commits = 0] = /^ldk fixture (\w+) (\w+)(?: (\d+))?$/.exec(comment) ?? [];
  return id === projectId ? { version, earlierCommits: Number(commits) } : undefined;
}

/** Drops the tables whose file has gone, unless they hold rows that came from elsewhere. */
export async function dropDeletedFixtures(site: FixtureSite, progress: Progress): Promise<void> {
  const { trino, projectId, fixtures, postgresCatalogs, existing } = site;
  const wanted = new Set(fixtures.map(({ key }) => key));
  for (const [key, { name, comment }] of existing) {
    const mark = readFixtureComment(comment, projectId);
    if (!mark || wanted.has(key)) continue;
    const isWritten = postgresCatalogs.includes(name.catalog)
      ? await hasLaterRows(trino, name)
      : await hasLaterCommits(trino, name, mark);
    if (isWritten) {
      progress.warn(
        `${key} has no fixture any more, so only this machine has it. It may have been written to since it was loaded, and so is left for you to drop.`,
      );
      continue;
    }
    await trino.query(`DROP TABLE IF EXISTS ${quoteTable(name)}`);
    progress.note(`Dropped ${key}, whose fixture has been deleted.`);
  }
}

/** Replacing an Iceberg table keeps its snapshots, and adds one that has no parent. */
export async function commitsOf(
  trino: Trino,
  table: TableName,
): Promise<{ count: number; endsInReplace: boolean }> {
  const snapshots = quoteTable({ ...table, table: `${table.table}$snapshots` });
  const { rows } = await trino.query(`SELECT parent_id FROM ${snapshots} ORDER BY committed_at`);
  return { count: rows.length, endsInReplace: rows.at(-1)?.[0] === null };
}

async function hasLaterCommits(trino: Trino, table: TableName, mark: FixtureMark): Promise<boolean> {
  const { count, endsInReplace } = await commitsOf(trino, table);
  return count !== mark.earlierCommits + 1 || !endsInReplace;
}

/** Whether PostgreSQL wrote a row in a later transaction than the table's comment. */
async function hasLaterRows(trino: Trino, { catalog, schema, table }: TableName): Promise<boolean> {
  const name = [schema, table].map(quoteIdentifier).join('.');
  const query = `SELECT 1 AS found FROM ${name} AS stored, pg_description AS note
WHERE objoid = ${quoteString(name)}::regclass AND objsubid = 0 AND age(stored.xmin) < age(note.xmin) LIMIT 1`;
  const { rows } = await trino.query(
    `SELECT * FROM TABLE(${quoteIdentifier(catalog)}.system.query(${quoteString(query)}))`,
  );
  return rows.length > 0;
}
