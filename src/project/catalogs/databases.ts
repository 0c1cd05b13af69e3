import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import type { Yaml } from '../yaml/file.ts';
import { section } from '../yaml/schema.ts';
import { KEYS_OF_SOURCE } from './keys.ts';
import { base64, implied, type KeyReader, optional, required, type WrittenProperties } from './values.ts';

// Each of these turns a typed entry of ldk.yaml into the properties of its connector.

const hostName = z
  .string()
  .regex(
    /^([\w.-]+|\[[\da-f:]+\]|\$\{ENV:\w+\})$/i,
    'must be a host name alone, with no scheme, port or path',
  );
const portNumber = z.string().regex(/^(\d{1,5}|\$\{ENV:\w+\})$/, 'must be a port number');
/** It becomes part of a URL, in which these characters would start something else. */
const databaseName = z
  .string()
  .regex(
    /^([^/?&;=%+{}#]+|\$\{ENV:\w+\})$/,
    'holds a character that a URL reserves; give connection-url under properties',
  );

export function postgres(yaml: Yaml): WrittenProperties {
  yaml.parse(section(KEYS_OF_SOURCE.postgres));
  const database = required(yaml.at('database'), databaseName).value;
  return jdbc(yaml, 'postgresql', `${address(yaml, 5432)}/${database}`);
}

export function mysql(yaml: Yaml): WrittenProperties {
  if (yaml.at('database').value != null) {
    throw new UserError('A MySQL catalog takes no database: Trino shows each one as a schema.', {
      code: 'catalog-settings',
      place: yaml.at('database').place,
      fix: 'Remove it, and name tables as catalog.database.table.',
    });
  }
  yaml.parse(section(KEYS_OF_SOURCE.mysql));
  return jdbc(yaml, 'mysql', address(yaml, 3306));
}

export function sqlserver(yaml: Yaml): WrittenProperties {
  const { encrypt } = yaml.parse(section(KEYS_OF_SOURCE.sqlserver));
  const database = required(yaml.at('database'), databaseName).value;
  return jdbc(yaml, 'sqlserver', `${address(yaml, 1433)};databaseName=${database};encrypt=${encrypt}`);
}

export function snowflake(yaml: Yaml, readKey: KeyReader): WrittenProperties {
  yaml.parse(section(KEYS_OF_SOURCE.snowflake));
  const account = required(yaml.at('account'), hostName);
  const host = address(yaml, 443, `${account.value}.snowflakecomputing.com`);
  // The connector has no property for a key pair, but its driver reads one from the URL.
  const key = readKey(yaml.at('private_key_file'), (pem) => encodeURIComponent(base64(pem)));
  return {
    ...jdbc(yaml, 'snowflake', key ? `${host}/?private_key_base64=${key.value}` : host),
    'snowflake.account': account,
    'snowflake.database': required(yaml.at('database')),
    'snowflake.role': optional(yaml.at('role')),
    'snowflake.warehouse': optional(yaml.at('warehouse')),
  };
}

export function bigquery(yaml: Yaml, readKey: KeyReader): WrittenProperties {
  yaml.parse(section(KEYS_OF_SOURCE.bigquery));
  required(yaml.at('key_file'));
  return {
    'connector.name': implied(yaml, 'bigquery'),
    'bigquery.project-id': required(yaml.at('project')),
    'bigquery.credentials-key': readKey(yaml.at('key_file'), base64),
  };
}

function jdbc(yaml: Yaml, connector: string, location: string): WrittenProperties {
  return {
    'connector.name': implied(yaml, connector),
    'connection-url': implied(yaml.at('host'), `jdbc:${connector}://${location}`),
    'connection-user': required(yaml.at('user')),
    'connection-password': optional(yaml.at('password')),
  };
}

function address(yaml: Yaml, usualPort: number, usualHost?: string): string {
  const host = (usualHost ? optional : required)(yaml.at('host'), hostName)?.value ?? usualHost;
  return `${host}:${optional(yaml.at('port'), portNumber)?.value ?? usualPort}`;
}
