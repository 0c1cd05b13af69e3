import { anyValue } from '../../yaml/schema.ts';
import { type CatalogType, REMOTE_KEYS } from '../catalog-type.ts';
import { base64, implied, required } from '../values.ts';

export const bigquery = {
  remote: {
    keys: { ...REMOTE_KEYS, ...anyValue('project', 'key_file') },
    read(entry, readKey) {
      required(entry.at('key_file'));
      return {
        'connector.name': implied(entry, 'bigquery'),
        'bigquery.project-id': required(entry.at('project')),
        'bigquery.credentials-key': readKey(entry.at('key_file'), base64),
      };
    },
  },
} satisfies CatalogType;
