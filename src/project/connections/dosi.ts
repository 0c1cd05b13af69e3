import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { UserError } from '../../core/errors.ts';
import type { Connection } from '../../core/trino/connection.ts';
import { isFile, readTextFile } from '../files/text-file.ts';
import { parseMarkedYaml, unsetVariable, type Yaml } from '../yaml/file.ts';
import { anyValue, flag, section } from '../yaml/schema.ts';
import { markShellVariables } from '../yaml/template.ts';
import {
  bundleFrom,
  optional,
  originOf,
  portNumber,
  readAuthorities,
  required,
  writtenText,
} from './connection-parts.ts';
import { type ConnectionProfile, type SearchPath, withPassword } from './profile.ts';

const DEFAULT_PORT = 8080;
const DEFAULT_USER = 'osi';

const trinoKeys = section({
  ...anyValue('type', 'uri', 'host', 'port', 'username', 'password', 'catalog', 'schema', 'database'),
  ...anyValue('default', 'sslrootcert'),
  // Dosi reads these for other databases only.
  ...anyValue('sslmode', 'role', 'arrow_flight_port', 'account', 'warehouse', 'compat_mode'),
});

/** The entries under `datasources:` in the file that Dosi itself would read. */
export function dosiProfiles(searchPath: SearchPath): ConnectionProfile[] {
  const file = findFile(searchPath);
  if (!file) return [];
  const { dir, environment } = searchPath;
  const yaml = parseMarkedYaml(markShellVariables(readTextFile(dir, file), environment), file);
  // The last two are where an agent.yml of Datus has them.
  const holder = [yaml, yaml.at('agent', 'services'), yaml.at('services')].find(
    ({ at }) => at('datasources').value,
  );
  return (holder?.at('datasources').entries() ?? []).map(([name, entry]) => ({
    tool: 'dosi',
    name: name.toLowerCase(),
    isDefault: flag.safeParse(entry.at('default').value).data ?? false,
    place: entry.place,
    open: () => openEntry(name, entry, searchPath),
  }));
}

function findFile({ dir, folders, environment }: SearchPath): string | undefined {
  if (environment.DOSI_CONNECTIONS) return environment.DOSI_CONNECTIONS;
  const near = (...names: string[]): string[] =>
    folders.flatMap((folder) => names.map((name) => relative(dir, join(folder, name))));
  return [
    ...near('dosi-connections.yaml', 'osi-connections.yaml'),
    ...['dosi', 'osi'].map((tool) => join(homedir(), '.config', tool, 'connections.yaml')),
    ...near('conf/agent.yml'),
    join(homedir(), '.datus', 'conf', 'agent.yml'),
  ].find((file) => isFile(dir, file));
}

function openEntry(name: string, entry: Yaml, { dir, environment }: SearchPath): Connection {
  const unset = unsetVariable(entry);
  if (unset)
    throw new UserError(unset.message, {
      code: 'variable-unset',
      place: unset.place,
      fix: 'Set it, or add it to .env.',
    });
  if (required(entry.at('type')).toLowerCase() !== 'trino') {
    throw new UserError(`The connection ${name} is not of type trino.`, {
      code: 'connection-settings',
      place: entry.at('type').place,
      fix: 'Name one that is.',
    });
  }
  entry.parse(trinoKeys);
  const { place } = entry;
  const address = addressOf(entry);
  const isSecure = address.protocol === 'https:';
  const path = writtenText(entry.at('sslrootcert'));
  const trusted = path
    ? readAuthorities(dirname(resolve(dir, place.file)), isSecure ? { path, place } : undefined)
    : readAuthorities(dir, isSecure ? bundleFrom(environment, place) : undefined);
  const connection = {
    label: `the connection ${name}`,
    place,
    url: address.origin + address.pathname.replace(/\/+$/, ''),
    user: writtenText(entry.at('username')) ?? (percentDecode(address.username) || DEFAULT_USER),
    authorities: trusted,
    ...sessionOf(entry),
    warnings: ignoredSettings(entry, isSecure),
  };
  return withPassword(connection, writtenText(entry.at('password')) ?? percentDecode(address.password));
}

function addressOf(entry: Yaml): URL {
  const uri = writtenText(entry.at('uri'));
  if (uri === undefined) {
    const host = writtenText(entry.at('host'));
    const port = optional(entry.at('port'), portNumber) ?? DEFAULT_PORT;
    if (host) return new URL(originOf('http', host, port, entry.at('host').place));
    throw new UserError('The connection has neither a uri nor a host.', {
      code: 'connection-settings',
      place: entry.place,
      fix: 'Add one, such as `uri: https://trino.example.com:8443`.',
    });
  }
  // After a bare / in a password, the start of the login would pass for the host, and its end for the path.
  if (/^https?:\/\/[^?#/]+(\/[^?#@]*)?$/i.test(uri) && URL.canParse(uri)) return new URL(uri);
  throw new UserError("The uri is not a coordinator's address.", {
    code: 'connection-settings',
    place: entry.at('uri').place,
    fix: 'Write it as https://host:port or http://host:port, with no parameters. A password belongs in `password`.',
  });
}

/** Each part that `database` has wins over the key for that part. */
function sessionOf(entry: Yaml): Pick<Connection, 'catalog' | 'schema'> {
  const parts = writtenText(entry.at('database'))?.split('.') ?? [];
  if (parts.length > 2 || parts.includes('')) {
    throw new UserError('database is neither a catalog nor catalog.schema.', {
      code: 'connection-settings',
      place: entry.at('database').place,
      fix: 'Write it as hive, or as hive.sales.',
    });
  }
  const [catalog = writtenText(entry.at('catalog')), schema = writtenText(entry.at('schema'))] = parts;
  if (schema && !catalog) {
    throw new UserError('The connection has a schema and no catalog.', {
      code: 'connection-settings',
      place: entry.at('schema').place,
      fix: 'Add the catalog that the schema is in.',
    });
  }
  return { catalog: catalog?.toLowerCase(), schema: schema?.toLowerCase() };
}

function ignoredSettings(entry: Yaml, isSecure: boolean): string[] {
  const wantsTls = /^(require|verify)/i.test(writtenText(entry.at('sslmode')) ?? '');
  return [
    ...(wantsTls && !isSecure ? ['sslmode is ignored, as in Dosi. For HTTPS, write an https:// uri.'] : []),
    ...(writtenText(entry.at('role')) ? ["The connection's role is ignored, as in Dosi."] : []),
  ];
}
