import { mapAtOnce } from '../../core/at-once.ts';
import { sql } from '../../core/sql/fragment.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import { describeQuery } from '../../core/trino/describe.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import type { Model } from '../../project/models/model.ts';
import { sampleQuery } from '../../project/models/reads.ts';
import type { Project } from '../../project/project.ts';
import { sourcesOf } from '../catalog/sources.ts';

export interface PullSource {
  /** As the models name it on the local cluster. */
  readonly key: string;
  readonly name: TableName;
  /** A gateway has a catalog and variables of its own, so its name there may be another. */
  readonly remoteName: TableName;
}

const DESCRIBED_AT_ONCE = 4;

/** The tables that the models read or that are declared. `remote` is the same project, read for the gateway. */
export function pullSources(local: Project, remote: Project): PullSource[] {
  const tablesIn = (model: Model | undefined, { config }: Project): TableName[] =>
    model ? scanTables(sampleQuery(model, config), config.catalog).map(({ name }) => name) : [];
  const remoteNames = new Map<string, TableName>();
  const twins = new Map(remote.models.map((model) => [identityOf(model), model]));
  for (const model of local.models) {
    const [here, there] = [tablesIn(model, local), tablesIn(twins.get(identityOf(model)), remote)];
    if (here.length !== there.length) continue;
    for (const [index, name] of here.entries()) remoteNames.set(tableKey(name), there[index] ?? name);
  }
  const names = new Map([...sourcesOf(local), ...local.externalModels].map(({ key, name }) => [key, name]));
  return [...names].map(([key, name]) => {
    const catalog = name.catalog === local.config.catalog ? remote.config.catalog : name.catalog;
    return { key, name, remoteName: remoteNames.get(key) ?? { ...name, catalog } };
  });
}

/** Blueprints share a file. */
function identityOf({ place, name }: Model): string {
  return `${place.file} ${name.table}`;
}

/** The columns of each source, by key, or else what the gateway said. */
export async function describeSources(
  trino: Trino,
  sources: readonly PullSource[],
): Promise<{ columns: Map<string, readonly Column[]>; failures: Map<string, string> }> {
  const [columns, failures] = [new Map<string, readonly Column[]>(), new Map<string, string>()];
  await mapAtOnce(sources, DESCRIBED_AT_ONCE, async ({ key, remoteName }) => {
    try {
      const described = await describeQuery(trino, sql`SELECT * FROM ${quoteTable(remoteName)}`);
      columns.set(
        key,
        described.map(({ name, type }) => ({ name: name.toLowerCase(), type })),
      );
    } catch (error) {
      if (!(error instanceof QueryError)) throw error;
      failures.set(key, error.message);
    }
  });
  return { columns, failures };
}
