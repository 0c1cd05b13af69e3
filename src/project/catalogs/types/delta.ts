import * as z from 'zod';
import { anyValue } from '../../yaml/schema.ts';
import type { CatalogType } from '../catalog-type.ts';
import { LAKE_KEYS, storage } from '../object-stores.ts';
import { implied, required } from '../values.ts';

const thriftUrl = z.string().regex(/^(thrift:\/\/|\$\{ENV:)\S+$/, 'must be a URL such as thrift://host:9083');

export const delta = {
  alias: 'delta_lake',
  remote: {
    keys: { ...LAKE_KEYS, ...anyValue('metastore') },
    read: (entry, readKey) => ({
      'connector.name': implied(entry, 'delta_lake'),
      'hive.metastore.uri': required(entry.at('metastore'), thriftUrl),
      ...storage(entry, readKey),
    }),
  },
} satisfies CatalogType;
