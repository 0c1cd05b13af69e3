import { anyValue, flag, section } from '../../yaml/schema.ts';
import type { CatalogType } from '../catalog-type.ts';
import { address, databaseOf, jdbc, LOGIN_KEYS } from '../jdbc.ts';

const keys = { ...LOGIN_KEYS, ...anyValue('database'), encrypt: flag.default(true) };

export const sqlserver = {
  remote: {
    keys,
    read(entry) {
      const options = `databaseName=${databaseOf(entry)};encrypt=${entry.parse(section(keys)).encrypt}`;
      return jdbc(entry, 'sqlserver', `${address(entry, 1433)};${options}`);
    },
  },
} satisfies CatalogType;
