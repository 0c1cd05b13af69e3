import { anyValue } from '../../yaml/schema.ts';
import type { CatalogType } from '../catalog-type.ts';
import { address, hostName, jdbc, LOGIN_KEYS } from '../jdbc.ts';
import { base64, optional, required } from '../values.ts';

export const snowflake = {
  remote: {
    keys: { ...LOGIN_KEYS, ...anyValue('account', 'database', 'role', 'warehouse', 'private_key_file') },
    read(entry, readKey) {
      const account = required(entry.at('account'), hostName);
      const host = address(entry, 443, `${account.value}.snowflakecomputing.com`);
      // The connector has no property for a key pair, but its driver reads one from the URL.
      const key = readKey(entry.at('private_key_file'), (pem) => encodeURIComponent(base64(pem)));
      return {
        ...jdbc(entry, 'snowflake', key ? `${host}/?private_key_base64=${key.value}` : host),
        'snowflake.account': account,
        'snowflake.database': required(entry.at('database')),
        'snowflake.role': optional(entry.at('role')),
        'snowflake.warehouse': optional(entry.at('warehouse')),
      };
    },
  },
} satisfies CatalogType;
