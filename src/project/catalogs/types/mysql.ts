import { UserError } from '../../../core/errors.ts';
import { section } from '../../yaml/schema.ts';
import type { CatalogType } from '../catalog-type.ts';
import { address, jdbc, LOGIN_KEYS } from '../jdbc.ts';

export const mysql = {
  remote: {
    keys: LOGIN_KEYS,
    check(entry) {
      if (entry.at('database').value != null) {
        throw new UserError('A MySQL catalog takes no database: Trino shows each one as a schema.', {
          code: 'catalog-settings',
          place: entry.at('database').place,
          fix: 'Remove it, and name tables as catalog.database.table.',
        });
      }
      entry.parse(section(LOGIN_KEYS));
    },
    read: (entry) => jdbc(entry, 'mysql', address(entry, 3306)),
  },
} satisfies CatalogType;
