import { stringify } from 'yaml';

type ServerConfig = Partial<
  Record<'jvmConfig' | 'configProperties' | 'nodeProperties' | 'logProperties', string>
>;

export interface ManifestParts {
  depots?: string[];
  coordinator?: ServerConfig;
  workers?: ServerConfig;
  replicas?: number;
  /** More keys under `spec.trino`. */
  trino?: object;
}

export const MANIFEST = 'shop-deploy.yaml';
export const COORDINATOR_LINES =
  'coordinator=true\nnode-scheduler.include-coordinator=false\nhttp-server.http.port=8080\n';
export const WORKER_LINES = 'coordinator=false\nhttp-server.http.port=8080\n';

/** A sound manifest with pods of 4Gi, but for these parts. */
export function manifest({
  depots = ['lakehouse'],
  coordinator,
  workers,
  replicas = 1,
  trino,
}: ManifestParts = {}) {
  const role = (config?: ServerConfig) => ({
    trinoServerConfig: { jvmConfig: '-server\n-Xmx1G\n', ...config },
  });
  const spec = {
    depots: depots.map((name) => `dataos://${name}?purpose=rw`),
    trino: { coordinator: role(coordinator), workers: { replicas, ...role(workers) }, ...trino },
    workflow: { resource: { limit: { memory: '4Gi' } } },
  };
  return { [MANIFEST]: stringify({ type: 'vulcan-trino', name: 'shop', spec }) };
}

/** The last line of the manifest that holds this text. */
export function lineOf(files: Record<string, string>, text: string) {
  return (files[MANIFEST] ?? '').split('\n').findLastIndex((line) => line.includes(text)) + 1;
}
