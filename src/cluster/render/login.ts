import { pbkdf2Sync } from 'node:crypto';
import type { Catalog } from '../../project/catalogs/catalog.ts';
import type { Properties } from '../../project/catalogs/properties.ts';
import { connectorOf } from './catalogs.ts';
import { isOnLoopback } from './loopback.ts';
import { CONTAINER_TLS_PORT, LOCAL_USER, type Login, type Role, type Stack } from './stack.ts';

// Every user of the machine can reach a loopback port. Trino checks a password only over HTTPS, so a cluster with
// a login serves its clients that way, and keeps plain HTTP for the nodes, which show the shared secret.

export const PASSWORD_PLUGIN = 'password-authenticators';
export const KEYSTORE_FILE = 'keystore.pem';
export const PASSWORD_FILE = 'password.db';

/** These make up their data, or keep it in the nodes' memory. */
const SELF_CONTAINED = ['tpch', 'tpcds', 'memory', 'blackhole', 'faker', 'jmx'];
const OBJECT_STORE_KEY = /\b(s3|azure|gcs)\b/;
/** The least that Trino accepts. No number of rounds matters to a random password. */
const ROUNDS = 1000;

/** Whether a catalog reaches beyond the cluster, and so reads with its owner's rights. */
export function needsLogin(catalogs: readonly Catalog[]): boolean {
  return catalogs.some((catalog) =>
    catalog.kind === 'properties'
      ? !SELF_CONTAINED.includes(connectorOf(catalog))
      : Object.keys(catalog.properties ?? {}).some((key) => OBJECT_STORE_KEY.test(key)),
  );
}

export function loginProperties(stack: Stack, role: Role): Properties {
  if (!stack.login) return {};
  return {
    'http-server.authentication.allow-insecure-over-http': 'false',
    // With it, a header would make a plain request count as an HTTPS one.
    'http-server.process-forwarded': 'false',
    ...(role === 'coordinator' && {
      'http-server.authentication.type': 'PASSWORD',
      'http-server.https.enabled': 'true',
      'http-server.https.port': String(isOnLoopback(stack) ? stack.port : CONTAINER_TLS_PORT),
      'http-server.https.keystore.path': `etc/${KEYSTORE_FILE}`,
    }),
  };
}

export const AUTHENTICATOR: Properties = {
  'password-authenticator.name': 'file',
  'file.password-file': `etc/${PASSWORD_FILE}`,
};

/** For the coordinator's `etc` folder. */
export function loginFiles(projectId: string, { password, certificate, key }: Login): Record<string, string> {
  const salt = Buffer.from(projectId);
  // Later releases try SHA-256 first, and then this, which is all that the earlier ones know.
  const hash = pbkdf2Sync(password, salt, ROUNDS, 32, 'sha1');
  return {
    [KEYSTORE_FILE]: `${key}\n${certificate}\n`,
    [PASSWORD_FILE]: `${LOCAL_USER}:${ROUNDS}:${salt.toString('hex')}:${hash.toString('hex')}\n`,
  };
}
