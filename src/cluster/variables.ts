import type { LocalCluster } from './connect.ts';

/** The variables from which a config.yaml that is fit to ship takes its connection. */
export function trinoVariables({ port, user }: LocalCluster, catalog: string): Record<string, string> {
  return {
    TRINO_HOST: '127.0.0.1',
    TRINO_PORT: String(port),
    TRINO_USER: user,
    TRINO_CATALOG: catalog,
    TRINO_HTTP_SCHEME: 'http',
    TRINO_METHOD: 'no-auth',
  };
}
