import { resolve } from 'node:path';
import { z } from 'zod';
import { UserError } from '../errors.ts';
import { gatewaySchema, trinoConnectionSchema } from './config-schema.ts';
import { isFromEnvironment, type Yaml } from './yaml-file.ts';
import { text, wholeNumber } from './yaml-schema.ts';

/** The gateway in use, as written. Nothing here is resolved until it is read. */
export interface Gateway {
  readonly name: string;
  readonly yaml: Yaml;
  readonly connection: Yaml;
}

const DEFAULT_CATALOG = 'lakehouse';
const DEFAULT_STATE = '.state/local.db';
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[?::1\]?)$/i;
const portNumber = wholeNumber.pipe(z.number().min(1).max(65_535));

/** `default_gateway`, or else the first one. */
export function chooseGateway(config: Yaml, wanted: string | undefined): Gateway {
  const gateways = config.at('gateways');
  const named: [string, Yaml][] = gateways.at('connection').value
    ? [['default', gateways]]
    : gateways.entries();
  const found = wanted ? named.find(([name]) => name.toLowerCase() === wanted.toLowerCase()) : named[0];
  if (!found && named.length > 0) {
    throw new UserError('default_gateway names no gateway of this file.', {
      place: config.at('default_gateway').place,
      fix: `Use one of: ${named.map(([name]) => name).join(', ')}.`,
    });
  }
  const [name, yaml] = found ?? ['default', gateways.at('default')];
  const { connection } = yaml.parse(gatewaySchema);
  return {
    name: name.toLowerCase(),
    yaml,
    connection: connection ? yaml.at('connection') : config.at('default_connection'),
  };
}

/** Another type of connection, such as a depot, has other keys, and says nothing about the local cluster. */
export function connectionOptions({ connection }: Gateway): {
  concurrentTasks: number;
  registerComments: boolean;
} {
  const isTrino = (ifSet(connection.at('type')) ?? 'trino').toLowerCase() === 'trino';
  const options = isTrino ? connection.parse(trinoConnectionSchema) : trinoConnectionSchema.parse({});
  return { concurrentTasks: options.concurrent_tasks, registerComments: options.register_comments };
}

export function catalogOf({ connection }: Gateway): string {
  return ifSet(connection.at('catalog'))?.toLowerCase() ?? DEFAULT_CATALOG;
}

export function statePathOf(root: string, { yaml }: Gateway): string {
  const state = yaml.at('state_connection');
  const database =
    ifSet(state.at('type'))?.toLowerCase() === 'duckdb' ? ifSet(state.at('database')) : undefined;
  // `:memory:`, `md:name` and `s3://…` are not files on this machine. A drive letter is.
  return resolve(root, database === undefined || /^(\w{2,})?:/.test(database) ? DEFAULT_STATE : database);
}

/** The port, where the file hard-wires a cluster on this machine. */
export function pinnedPortOf({ connection }: Gateway): number | undefined {
  const [host, port] = [connection.at('host'), connection.at('port')];
  if (isFromEnvironment(host) || !isLoopback(ifSet(host) ?? '')) return undefined;
  if (port.value == null || port.parts.some((part) => typeof part !== 'string')) return undefined;
  return port.parse(portNumber);
}

export function isLoopback(host: string): boolean {
  return LOOPBACK.test(host);
}

function ifSet(setting: Yaml): string | undefined {
  return setting.value == null || typeof setting.value === 'symbol'
    ? undefined
    : setting.parse(text) || undefined;
}
