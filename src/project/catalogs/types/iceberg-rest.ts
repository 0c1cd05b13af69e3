import * as z from 'zod';
import { section } from '../../yaml/schema.ts';
import type { CatalogHost, LocalCatalog, ServerRequest } from '../catalog-type.ts';
import { variableReference } from '../properties.ts';
import { ADD_FILES, embedded, LOCAL_KEYS, PARTITIONS } from './iceberg.ts';

/** Both the OAuth2 client's id and the S3 access key. */
export const LAKE_CLIENT = 'ldk';
export const LAKE_REGION = 'us-east-1';
export const LAKE_BUCKET = 'warehouse';
export const S3_SECRET_VARIABLE = 'LDK_S3_SECRET_KEY';
export const CLIENT_SECRET_VARIABLE = 'LDK_ICEBERG_CLIENT_SECRET';

// Every such catalog of a project shares these two.
export const S3_SERVER: ServerRequest = { service: 'seaweedfs', id: 's3', variables: [S3_SECRET_VARIABLE] };
export const CATALOG_SERVER: ServerRequest = {
  service: 'iceberg-rest',
  id: 'catalog',
  variables: [S3_SECRET_VARIABLE, CLIENT_SECRET_VARIABLE],
};

const restEntry = section(LOCAL_KEYS);
const ownStore = z.undefined('cannot be set, since ldk runs the S3 store of this catalog itself').optional();

/** `type: iceberg` with `local: rest`: a REST catalog with OAuth2, whose tables are in S3. */
export const icebergRest: LocalCatalog = {
  ...embedded,
  check(entry) {
    entry.parse(restEntry);
    entry.at('properties', 's3.endpoint').parse(ownStore);
  },
  servers: () => [S3_SERVER, CATALOG_SERVER],
  readService: (_name, entry) => ({ image: entry.parse(restEntry).image, variables: {} }),
  properties(name, cluster) {
    const { uri, credential, endpoint, secretKey } = accessTo(name, cluster);
    return {
      'iceberg.catalog.type': 'rest',
      'iceberg.rest-catalog.uri': uri,
      'iceberg.rest-catalog.security': 'OAUTH2',
      'iceberg.rest-catalog.oauth2.credential': credential,
      ...PARTITIONS,
      [ADD_FILES]: 'true',
      'fs.native-s3.enabled': 'true',
      's3.endpoint': endpoint,
      's3.region': LAKE_REGION,
      's3.path-style-access': 'true',
      's3.aws-access-key': LAKE_CLIENT,
      's3.aws-secret-key': secretKey,
    };
  },
  clientVariables(name, host) {
    const { uri, credential, endpoint, secretKey } = accessTo(name, host);
    const settings = {
      URI: uri,
      OAUTH2_SERVER_URI: `${uri}/v1/oauth/tokens`,
      CREDENTIAL: credential,
      S3__ENDPOINT: endpoint,
      S3__REGION: LAKE_REGION,
      S3__ACCESS_KEY_ID: LAKE_CLIENT,
      S3__SECRET_ACCESS_KEY: secretKey,
    };
    const prefix = pyicebergPrefix(name);
    return Object.fromEntries(Object.entries(settings).map(([key, value]) => [prefix + key, value]));
  },
};

/** Of a catalog's variables. Two underscores would end its name. */
export function pyicebergPrefix(name: string): string {
  return `PYICEBERG_CATALOG__${name.toUpperCase().replace(/[-_]+/g, '_')}__`;
}

function accessTo(
  name: string,
  { addressOf }: Pick<CatalogHost, 'addressOf'>,
): Record<'uri' | 'credential' | 'endpoint' | 'secretKey', string> {
  return {
    uri: `http://${addressOf(CATALOG_SERVER.service, CATALOG_SERVER.id)}/${name}`,
    credential: `${LAKE_CLIENT}:${variableReference(CLIENT_SECRET_VARIABLE)}`,
    endpoint: `http://${addressOf(S3_SERVER.service, S3_SERVER.id)}`,
    secretKey: variableReference(S3_SECRET_VARIABLE),
  };
}
