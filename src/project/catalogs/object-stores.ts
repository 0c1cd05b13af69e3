import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import type { Yaml } from '../yaml/file.ts';
import { anyValue, flag, section } from '../yaml/schema.ts';
import { REMOTE_KEYS } from './catalog-type.ts';
import { implied, type KeyReader, optional, required, type WrittenProperties } from './values.ts';

// What the catalog types whose tables are files have in common.

const s3Keys = section({
  ...anyValue('region', 'access_key', 'secret_key', 'endpoint'),
  path_style: flag.optional(),
});

export const LAKE_KEYS = {
  ...REMOTE_KEYS,
  s3: s3Keys.optional(),
  abfss: section(anyValue('access_key')).optional(),
  gcs: section(anyValue('key_file', 'project')).optional(),
};

const STORE_READERS = { s3, abfss, gcs };
export const httpUrl = z
  .string()
  .regex(/^(https?:\/\/|\$\{ENV:)\S+$/, 'must be a URL that starts with http:// or https://');

export function storage(yaml: Yaml, readKey: KeyReader): WrittenProperties {
  const named = Object.entries(STORE_READERS).filter(([key]) => yaml.at(key).value != null);
  if (named.length > 0) return Object.assign({}, ...named.map(([key, read]) => read(yaml.at(key), readKey)));
  throw new UserError("This catalog does not say how to reach its tables' files.", {
    code: 'catalog-settings',
    place: yaml.place,
    fix: 'Add `s3:`, `abfss:` or `gcs:`, with the credentials for that store.',
  });
}

function s3(yaml: Yaml): WrittenProperties {
  const { path_style } = yaml.parse(s3Keys);
  const endpoint = optional(yaml.at('endpoint'), httpUrl);
  return {
    'fs.native-s3.enabled': implied(yaml, 'true'),
    's3.region': required(yaml.at('region')),
    's3.aws-access-key': required(yaml.at('access_key')),
    's3.aws-secret-key': required(yaml.at('secret_key')),
    's3.endpoint': endpoint,
    // A store of one's own seldom has a host name for each bucket.
    's3.path-style-access': implied(yaml, String(path_style ?? endpoint !== undefined)),
  };
}

function abfss(yaml: Yaml): WrittenProperties {
  return {
    'fs.native-azure.enabled': implied(yaml, 'true'),
    'azure.auth-type': implied(yaml, 'ACCESS_KEY'),
    'azure.access-key': required(yaml.at('access_key')),
  };
}

function gcs(yaml: Yaml, readKey: KeyReader): WrittenProperties {
  required(yaml.at('key_file'));
  return {
    'fs.native-gcs.enabled': implied(yaml, 'true'),
    'gcs.project-id': optional(yaml.at('project')),
    // On one line, so that hiding it in a log hides nothing else.
    'gcs.json-key': readKey(yaml.at('key_file'), (json) => json.replace(/\n\s*/g, '')),
  };
}
