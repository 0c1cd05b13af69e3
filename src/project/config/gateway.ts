import { resolve } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { portNumber, required } from '../connections/connection-parts.ts';
import { attempt } from '../problems.ts';
import { isFromEnvironment, type Yaml } from '../yaml/file.ts';
import { text } from '../yaml/schema.ts';
import { gatewaySchema, trinoConnectionSchema } from './schema.ts';

/** The gateway in use, as written. Nothing here is resolved until it is read. */
interface Gateway {
  readonly name: string;
  readonly yaml: Yaml;
  readonly connection: Yaml;
  /** Whether the user asked for the cluster that it names. */
  readonly remote: boolean;
}

const DEFAULT_CATALOG = 'lakehouse';
const DEFAULT_STATE = '.state/local.db';
const DEFAULT_REMOTE_STATE = '.state/gateways.db';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i;

/** The one that `--gateway` asked for, or else `default_gateway`, or else the first one. */
export function chooseGateway(config: Yaml, asked: string | undefined, usual: string | undefined): Gateway {
  const wanted = asked ?? usual;
  const gateways = gatewaysIn(config);
  const named = namedIn(gateways);
  const found = wanted ? named.find(([name]) => name.toLowerCase() === wanted.toLowerCase()) : named[0];
  const names = named.map(([name]) => name);
  if (asked !== undefined && !(asked && found)) throw unknownGateway(asked, names, gateways);
  if (!found && named.length > 0) {
    throw new UserError('default_gateway names no gateway of this file.', {
      code: 'config',
      place: config.at('default_gateway').place,
      fix: `Use one of: ${names.join(', ')}.`,
    });
  }
  const [name, yaml] = found ?? ['default', gateways.at('default')];
  const { connection } = yaml.parse(gatewaySchema);
  return {
    name: name.toLowerCase(),
    yaml,
    connection: connection ? yaml.at('connection') : config.at('default_connection'),
    remote: asked !== undefined,
  };
}

function namedIn(gateways: Yaml): [string, Yaml][] {
  return gateways.at('connection').value ? [['default', gateways]] : gateways.entries();
}

/** Whether any gateway names a Trino on another machine. A variable that is not set here counts as one. */
export function hasRemoteGateway(config: Yaml): boolean {
  return namedIn(gatewaysIn(config)).some(([, gateway]) => {
    const connection = gateway.at('connection');
    const host = connection.at('host');
    return host.value != null && isTrino(connection) && !isLoopback(attempt([], () => ifSet(host)) ?? '');
  });
}

/** SQLMesh also takes the key in the singular. */
export function gatewaysIn(config: Yaml): Yaml {
  const [plural, singular] = [config.at('gateways'), config.at('gateway')];
  if (singular.value == null) return plural;
  if (plural.value == null) return singular;
  throw new UserError('The file has both gateway and gateways.', {
    code: 'config',
    place: singular.place,
    fix: 'Keep gateways. To choose one of them, write default_gateway.',
  });
}

function unknownGateway(asked: string, names: readonly string[], { place }: Yaml): UserError {
  return new UserError(`There is no gateway called '${asked}'.`, {
    code: 'not-found',
    place,
    fix:
      names.length > 0
        ? `${didYouMean(asked, names)}Use one of: ${names.join(', ')}.`
        : 'Define it under `gateways:`.',
    exitCode: 2,
  });
}

/** Another type of connection, such as a depot, has other keys, and says nothing about the local cluster. */
export function connectionOptions({ connection }: Gateway): {
  concurrentTasks: number;
  registerComments: boolean;
} {
  const options = isTrino(connection)
    ? connection.parse(trinoConnectionSchema)
    : trinoConnectionSchema.parse({});
  return { concurrentTasks: options.concurrent_tasks, registerComments: options.register_comments };
}

export function catalogOf({ connection, remote }: Gateway): string {
  if (remote) return required(connection.at('catalog')).toLowerCase();
  return ifSet(connection.at('catalog'))?.toLowerCase() ?? DEFAULT_CATALOG;
}

export function statePathOf(root: string, { yaml, remote }: Gateway): string {
  const state = yaml.at('state_connection');
  const database =
    ifSet(state.at('type'))?.toLowerCase() === 'duckdb' ? ifSet(state.at('database')) : undefined;
  const fallback = remote ? DEFAULT_REMOTE_STATE : DEFAULT_STATE;
  return resolve(root, database !== undefined && isLocalFile(database) ? database : fallback);
}

/** `:memory:`, `md:name` and `s3://…` are not files on this machine. A drive letter is. */
export function isLocalFile(database: string): boolean {
  return !/^(\w{2,})?:/.test(database);
}

/** The port, where the file hard-wires a cluster on this machine. */
export function pinnedPortOf({ connection }: Gateway): number | undefined {
  const [host, port] = [connection.at('host'), connection.at('port')];
  if (!isTrino(connection) || isFromEnvironment(host) || !isLoopback(ifSet(host) ?? '')) return undefined;
  if (port.value == null || port.parts.some((part) => typeof part !== 'string')) return undefined;
  return port.parse(portNumber);
}

export function isTrino(connection: Yaml): boolean {
  return (ifSet(connection.at('type')) ?? 'trino').toLowerCase() === 'trino';
}

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function ifSet(setting: Yaml): string | undefined {
  return setting.value == null || typeof setting.value === 'symbol'
    ? undefined
    : setting.parse(text) || undefined;
}
