import { isLosslessNumber } from 'lossless-json';
import type { LocalCluster } from '../../cluster/connect.ts';
import { certificatePath } from '../../cluster/login/login.ts';
import type { Config } from '../../project/config/config.ts';
import { catalogOf, gatewaysIn } from '../../project/config/gateway.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { snakeCase } from '../../project/yaml/schema.ts';
import type { ExternalEngine } from './engines.ts';

/** The only two places that the program may reach. */
export interface Destination extends Pick<LocalCluster, 'projectId' | 'port' | 'user' | 'login'> {
  readonly statePath: string;
}

type Mapping = Record<string, unknown>;

/** Settings that name a server, a service or a folder. `loadConfig` refuses keys that it does not know. */
const OUTWARD_KEYS = [
  ...['gateways', 'gateway', 'default_gateway'],
  ...['default_connection', 'default_test_connection', 'default_scheduler'],
  ...['notification_targets', 'cicd_bot', 'env_vars', 'cache_dir', 'disable_anonymized_analytics'],
  ...['analytics', 'openlineage', 'transpiler', 'graphql', 'object_store', 'heimdall'],
];

/** SQLMesh would refuse these, and none but `vde` changes what is built. */
const VULCAN_KEYS = [
  ...['name', 'description', 'display_name', 'tenant', 'version', 'alignment', 'discoverable', 'domain'],
  ...['tags', 'terms', 'metadata', 'reference_links', 'users', 'vde', 'after_authorize'],
];

const GATEWAY_KEYS = ['variables', 'model_defaults'];
const TRINO_KEYS = [
  'concurrent_tasks',
  'register_comments',
  'session_properties',
  'timezone',
  'timestamp_mapping',
];

/** config.yaml with every gateway turned to `destination`. It can hold secrets: never print or store it. */
export function localConfig(engine: ExternalEngine, config: Config, destination: Destination): Mapping {
  const dropped = engine === 'sqlmesh' ? [...OUTWARD_KEYS, ...VULCAN_KEYS] : OUTWARD_KEYS;
  const lacksVirtualLayer = engine === 'sqlmesh' && config.yaml.at('vde').value === false;
  return {
    ...(lacksVirtualLayer && { virtual_environment_mode: 'dev_only' }),
    ...pick(config.yaml, (key) => !dropped.includes(key)),
    ...(engine === 'vulcan' && silencedUsers(config.yaml.at('users'))),
    gateways: Object.fromEntries(
      gatewaysOf(config).map(([name, yaml]) => [name, localGateway(name, yaml, config, destination)]),
    ),
    default_gateway: config.gateway,
  };
}

/** What config.py's gateways are turned to, once the program has run that file. */
export function pythonSettings({ catalog }: Config, destination: Destination): Mapping {
  return {
    connection: localConnection(catalog, destination),
    state_connection: stateConnection(destination),
    outward_keys: [...OUTWARD_KEYS, 'users'],
    gateway_keys: GATEWAY_KEYS,
    trino_keys: ['catalog', ...TRINO_KEYS],
  };
}

/** A model may name any gateway, so each stays, with its own variables. */
function gatewaysOf({ yaml, gateway, gatewayYaml }: Config): [string, Yaml][] {
  const gateways = gatewaysIn(yaml);
  const named = gateways.at('connection').value ? [] : gateways.entries();
  return [[gateway, gatewayYaml], ...named.filter(([name]) => name.toLowerCase() !== gateway)];
}

function localGateway(name: string, yaml: Yaml, config: Config, destination: Destination): Mapping {
  const written = yaml.at('connection').value ? yaml.at('connection') : config.yaml.at('default_connection');
  const connection = {
    ...localConnection(catalogOf({ name, yaml, connection: written, remote: false }), destination),
    ...(isTrino(written) &&
      pick(written, (key, { value }) => TRINO_KEYS.includes(key) && typeof value !== 'symbol')),
  };
  const tests = [yaml.at('test_connection'), config.yaml.at('default_test_connection')].find(
    ({ value }) => value,
  );
  return {
    ...pick(yaml, (key) => GATEWAY_KEYS.includes(key)),
    connection,
    state_connection: stateConnection(destination),
    // Without one, the program runs unit tests on DuckDB in memory.
    ...(tests && isTrino(tests) && { test_connection: connection }),
  };
}

function localConnection(catalog: string, { projectId, port, user, login }: Destination): Mapping {
  const access = login
    ? { http_scheme: 'https', method: 'basic', password: login.password, cert: certificatePath(projectId) }
    : { http_scheme: 'http' };
  return { type: 'trino', host: '127.0.0.1', port, user, ...access, catalog, timezone: 'UTC' };
}

function stateConnection({ statePath }: Destination): Mapping {
  // With the default of one task, the program warns at every launch and then raises it.
  return { type: 'duckdb', database: statePath, concurrent_tasks: 4 };
}

function isTrino(connection: Yaml): boolean {
  return String(connection.at('type').value ?? 'trino').toLowerCase() === 'trino';
}

function silencedUsers(users: Yaml): Mapping {
  if (!Array.isArray(users.value)) return {};
  const silenced = (user: Yaml): unknown =>
    user.entries().length > 0 ? pick(user, (key) => key !== 'notification_targets') : plain(user);
  return { users: users.entries().map(([, user]) => silenced(user)) };
}

function pick(yaml: Yaml, keeps: (snakeCaseKey: string, value: Yaml) => boolean): Mapping {
  const kept = yaml.entries().filter(([key, value]) => keeps(snakeCase(key), value));
  return Object.fromEntries(kept.map(([key, value]) => [key, plain(value)]));
}

/** An unset variable reads `None`, as it does when the program reads the file itself. */
function plain(yaml: Yaml): unknown {
  const { value, parts } = yaml;
  if (typeof value === 'symbol')
    return parts.map((part) => (typeof part === 'string' ? part : (part.value ?? 'None'))).join('');
  if (Array.isArray(value)) return yaml.entries().map(([, item]) => plain(item));
  return value && typeof value === 'object' && !isLosslessNumber(value) ? pick(yaml, () => true) : value;
}
