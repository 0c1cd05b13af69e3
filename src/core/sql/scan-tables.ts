import { type Place, UserError } from '../errors.ts';
import type { Tokens } from './lexer.ts';
import type { TableName } from './names.ts';
import { findReferences, type TableReference } from './references.ts';
import { nest } from './token-groups.ts';

interface ScannedTable {
  readonly name: TableName;
  readonly place: Place;
}

/** Every mention of a table in one statement, in order, with the target of DML or DDL. CTEs are not tables. */
export function scanTables(tokens: Tokens, defaultCatalog: string): ScannedTable[] {
  return findReferences(nest(tokens)).tables.map((reference) => ({
    name: fullName(reference, defaultCatalog),
    place: reference.place,
  }));
}

export function fullName({ parts, place }: TableReference, defaultCatalog: string): TableName {
  const [table = '', schema, catalog = defaultCatalog, ...surplus] = parts.toReversed();
  if (schema === undefined) {
    throw new UserError(`The table ${table} has no schema, and no CTE of that name comes before it.`, {
      code: 'sql',
      fix: 'Write it as schema.table or catalog.schema.table, or correct the name of the CTE.',
      place,
    });
  }
  if (surplus.length > 0) {
    throw new UserError(`The table name ${parts.join('.')} has more than three parts.`, {
      code: 'sql',
      fix: 'Write it as catalog.schema.table, with double quotes around a part that has a dot in it.',
      place,
    });
  }
  return { catalog, schema, table };
}
