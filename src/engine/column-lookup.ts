import { sql } from '../core/sql/fragment.ts';
import { type Column, quoteTable } from '../core/sql/names.ts';
import { describeQuery } from '../core/trino/describe.ts';
import { QueryError } from '../core/trino/query-error.ts';
import type { Trino } from '../core/trino/trino.ts';
import { tryTableName } from '../project/models/table-name.ts';
import type { Project } from '../project/project.ts';

export type KnownColumns = Pick<ReadonlyMap<string, { readonly columns: readonly Column[] }>, 'get'>;

/** The columns of a model in `known`, of a declared source, or of whatever table Trino has by that name. */
export function columnLookup(
  trino: Trino,
  project: Project,
  known: KnownColumns,
): (key: string) => Promise<readonly Column[] | undefined> {
  const asked = new Map<string, Promise<readonly Column[] | undefined>>();
  const lookUp = async (key: string): Promise<readonly Column[] | undefined> => {
    const declared = known.get(key) ?? project.externalModels.find((external) => external.key === key);
    if (declared?.columns?.length) return declared.columns;
    const name = tryTableName(key, project.config.catalog);
    if (!name) return undefined;
    return describeQuery(trino, sql`SELECT * FROM ${quoteTable(name)}`).catch((error: unknown) => {
      if (error instanceof QueryError) return undefined;
      throw error;
    });
  };
  return (key) => {
    if (!asked.has(key)) asked.set(key, lookUp(key));
    return Promise.resolve(asked.get(key));
  };
}
