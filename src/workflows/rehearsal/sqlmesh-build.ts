import { join } from 'node:path';
import { stringify } from 'lossless-json';
import type { LocalCluster } from '../../cluster/connect.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { rehearsalFolder, rehearsalMark } from '../../engine/warehouse/rehearsal.ts';
import type { Config } from '../../project/config/config.ts';
import { catalogsOf } from '../../project/python/catalogs.ts';
import { callAlone } from '../../project/python/child.ts';
import { localConfig } from '../hand-over/local-config.ts';
import type { Sandbox } from './sandbox.ts';

interface Outcome {
  readonly file: string;
  readonly table?: TableName;
  readonly error?: string;
}

export interface SqlmeshBuild {
  readonly version: string;
  /** One without a key is a file that SQLMesh cannot load. */
  readonly models: readonly (Outcome & { readonly key: string | undefined })[];
  /** Why its plan failed, where no model is to blame. */
  readonly error?: string;
}

type Answer = Omit<SqlmeshBuild, 'models'> & { readonly models: readonly (Outcome & { name?: TableName })[] };

interface SqlmeshRequest {
  readonly config: Config;
  readonly cluster: LocalCluster;
  readonly sandbox: Sandbox;
  readonly executionTime: number;
  readonly signal: AbortSignal;
}

/** A first plan for prod by SQLMesh itself, with a state of its own. */
export async function buildWithSqlmesh(request: SqlmeshRequest): Promise<SqlmeshBuild> {
  const { config, cluster, sandbox, executionTime, signal } = request;
  const folder = rehearsalFolder(config.root);
  const settings = {
    ...localConfig('sqlmesh', config, { ...cluster, statePath: join(folder, 'sqlmesh_state.db') }),
    // Wherever the project would have its tables, they go into one schema, each under a name of its own.
    physical_schema_mapping: { '.*': `${sandbox.prefix}_tables` },
    physical_schema_override: undefined,
    physical_table_naming_convention: 'hash_md5',
    virtual_environment_mode: 'full',
    cache_dir: join(folder, 'cache'),
    disable_anonymized_analytics: true,
  };
  const args = {
    settings: stringify(settings),
    catalogs: catalogsOf(config),
    executionTime,
    source: rehearsalMark(cluster.projectId),
  };
  const { models, ...answer } = await callAlone<Answer>(config.root, 'rehearse', args, {
    answer: (statement) => sandbox.confine(String(statement)),
    signal,
    silenceMs: Infinity,
  });
  return {
    ...answer,
    models: models.map(({ name, ...outcome }) => ({ ...outcome, key: name && tableKey(name) })),
  };
}
