import { sep } from 'node:path';
import * as z from 'zod';
import { digest } from '../../core/digest.ts';
import { type Place, UserError } from '../../core/errors.ts';
import {
  lowerCase,
  optional,
  portNumber,
  readAuthorities,
  required,
  writtenText,
} from '../connections/connection-parts.ts';
import type { Yaml } from '../yaml/file.ts';
import { anyValue, section, wholeNumber } from '../yaml/schema.ts';
import type { Config } from './config.ts';
import { isLocalFile, isLoopback } from './gateway.ts';

/** Where the state of the gateway in use is. All of ldk's tables are in `schema`, and it touches no other. */
type StateLocation = DuckDbLocation | PostgresLocation;

interface DuckDbLocation {
  readonly type: 'duckdb';
  readonly path: string;
  readonly schema: string;
}

/** It holds a password: never print or store it. */
export interface PostgresLocation {
  readonly type: 'postgres';
  readonly schema: string;
  readonly place: Place;
  readonly host: string;
  readonly port: number;
  readonly database: string;
  readonly user: string;
  readonly password?: string | undefined;
  readonly role?: string | undefined;
  /** Absent for a connection in plain text. */
  readonly tls?: { readonly authorities: string | undefined } | undefined;
  readonly connectMs: number;
}

export const LOCAL_SCHEMA = 'ldk';
/** PostgreSQL cuts a longer name short without a word. */
const LONGEST_NAME = 63;
const CONNECT_SECONDS = 10;

const sslMode = lowerCase.pipe(z.enum(['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']));
const postgresKeys = section({
  ...anyValue('type', 'host', 'port', 'database', 'user', 'password', 'role', 'connect_timeout'),
  ...anyValue('sslmode', 'sslrootcert'),
  // The other engines' own tuning.
  ...anyValue('keepalives_idle', 'application_name', 'concurrent_tasks', 'register_comments', 'pre_ping'),
  ...anyValue('pretty_sql', 'schema_differ_overrides', 'catalog_type_overrides'),
});

export function stateLocation(config: Config): StateLocation {
  const { statePath: path, root } = config;
  if (!config.remote) return { type: 'duckdb', path, schema: LOCAL_SCHEMA };
  const yaml = config.gatewayYaml.at('state_connection');
  const type = yaml.value == null ? 'duckdb' : required(yaml.at('type')).toLowerCase();
  if (type === 'postgres') return postgresLocation(yaml, root, gatewaySchema(config, 'shared'));
  if (type === 'duckdb' && isLocalFile(writtenText(yaml.at('database')) ?? '')) {
    const schema = gatewaySchema(config, hasOwnStateFile(config) ? 'own' : 'shared');
    return { type, path, schema };
  }
  throw new UserError(
    `ldk cannot keep a gateway's state in ${type === 'duckdb' ? 'a DuckDB that is not a file' : type}.`,
    {
      code: 'config',
      place: yaml.place,
      fix: 'Use `type: postgres`, or `type: duckdb` with a file as its database.',
    },
  );
}

/** Whether a project with no name has its state where others may. A `state_schema` is often a whole team's. */
export function isAnonymouslyShared(config: Config): boolean {
  if (!config.remote || config.name) return false;
  return stateLocation(config).type === 'postgres' || !hasOwnStateFile(config);
}

function hasOwnStateFile({ statePath, root }: Config): boolean {
  return statePath.startsWith(root + sep);
}

/** The same in every clone. A database that other projects may use too also tells them apart. */
function gatewaySchema({ name, gateway, gatewayYaml }: Config, database: 'own' | 'shared'): string {
  const project = database === 'own' ? [] : [writtenText(gatewayYaml.at('state_schema')), name];
  const parts = [LOCAL_SCHEMA, ...project, gateway].flatMap((part) => part?.toLowerCase() ?? []);
  const plain = parts.join('__');
  if (plain.length <= LONGEST_NAME && parts.every((part) => /^[a-z\d]+(_[a-z\d]+)*$/.test(part)))
    return plain;
  return `${plain.replace(/\W/g, '_').slice(0, LONGEST_NAME - 9)}_${digest(parts).slice(0, 8)}`;
}

function postgresLocation(yaml: Yaml, root: string, schema: string): PostgresLocation {
  yaml.parse(postgresKeys);
  const host = required(yaml.at('host'));
  const mode = optional(yaml.at('sslmode'), sslMode) ?? 'prefer';
  // Falling back to plain text, as `prefer` does in libpq, would let anyone on the way read the password.
  const isOnThisMachine = isLoopback(host) || host.startsWith('/');
  const isPlain = mode === 'disable' || (isOnThisMachine && ['allow', 'prefer'].includes(mode));
  const path = writtenText(yaml.at('sslrootcert'));
  const trusted = path === undefined ? undefined : { path, place: yaml.at('sslrootcert').place };
  return {
    type: 'postgres',
    schema,
    place: yaml.place,
    host,
    port: optional(yaml.at('port'), portNumber) ?? 5432,
    database: required(yaml.at('database')),
    user: required(yaml.at('user')),
    password: writtenText(yaml.at('password')),
    role: writtenText(yaml.at('role')),
    tls: isPlain ? undefined : { authorities: readAuthorities(root, trusted) },
    connectMs: (optional(yaml.at('connect_timeout'), wholeNumber) || CONNECT_SECONDS) * 1000,
  };
}
