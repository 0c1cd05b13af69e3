import type { Environment } from '../project/config/environment.ts';
import type { LocalCluster } from './connect.ts';
import { certificatePath, extendBundle } from './login/login.ts';

/** The variables from which a config.yaml that is fit to ship takes its connection. They may hold a password. */
export async function trinoVariables(
  { projectId, port, user, login }: LocalCluster,
  catalog: string,
  environment: Environment,
): Promise<Record<string, string>> {
  // Where one of these is set, Trino's Python client trusts that file, and not the certificate that it is given.
  const bundle = environment.REQUESTS_CA_BUNDLE || environment.CURL_CA_BUNDLE;
  return {
    TRINO_HOST: '127.0.0.1',
    TRINO_PORT: String(port),
    TRINO_USER: user,
    TRINO_CATALOG: catalog,
    TRINO_HTTP_SCHEME: login ? 'https' : 'http',
    TRINO_METHOD: login ? 'basic' : 'no-auth',
    ...(login && { TRINO_PASSWORD: login.password, TRINO_CERT: certificatePath(projectId) }),
    ...(login && bundle && { REQUESTS_CA_BUNDLE: await extendBundle(projectId, login, bundle) }),
  };
}
