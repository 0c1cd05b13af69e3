import type { Catalog } from '../../project/catalogs/catalog.ts';
import { isGuarded } from './catalogs.ts';

const EVERY_TABLE_PRIVILEGE = ['SELECT', 'INSERT', 'DELETE', 'UPDATE', 'OWNERSHIP', 'GRANT_SELECT'];

/**
 * Rules for Trino's file-based access control, or undefined when no catalog needs guarding.
 * The first matching rule wins. Tables are guarded rather than the catalog, because Trino lets no other
 * user read a view over a catalog that is itself marked read-only.
 */
export function accessRules(catalogs: readonly Catalog[]): object | undefined {
  const catalog = catalogs
    .filter(isGuarded)
    .map(({ name }) => name)
    .join('|');
  if (!catalog) return undefined;
  return {
    schemas: [{ catalog, owner: false }, { owner: true }],
    tables: [{ catalog, privileges: ['SELECT', 'GRANT_SELECT'] }, { privileges: EVERY_TABLE_PRIVILEGE }],
    // A connector's procedures and pass-through functions run SQL of their own on the source.
    procedures: [{ catalog, privileges: [] }, { privileges: ['EXECUTE', 'GRANT_EXECUTE'] }],
    functions: [{ catalog, privileges: [] }, { privileges: ['EXECUTE', 'GRANT_EXECUTE', 'OWNERSHIP'] }],
  };
}
