import type { SemanticLayer } from '../../semantic/layer.ts';
import { listModels, type Member, type QueryableModel } from '../../semantic/members.ts';
import { JOIN_FIELD } from '../../semantic/sql/scope.ts';
import { COLLATION, shownType, wireType } from './column-types.ts';

// Models and metrics as MySQL describes its tables.

export interface Listing {
  readonly names: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

const INDEX_COLUMNS =
  'Table Non_unique Key_name Seq_in_index Column_name Collation Cardinality Sub_part Packed Null Index_type Comment';

export function listTables(layer: SemanticLayer, database: string, full: boolean): Listing {
  const tables = listModels(layer).map(({ name }) => name);
  return {
    names: [`Tables_in_${database}`, ...(full ? ['Table_type'] : [])],
    rows: tables.sort().map((name) => [name, ...(full ? ['BASE TABLE'] : [])]),
  };
}

/** `Extra` tells dimensions, measures and segments apart. */
export function listColumns(model: QueryableModel, full: boolean): Listing {
  const ifFull = <T>(...cells: T[]): T[] => (full ? cells : []);
  const last = ifFull('Privileges', 'Comment');
  return {
    names: ['Field', 'Type', ...ifFull('Collation'), 'Null', 'Key', 'Default', 'Extra', ...last],
    rows: columnsOf(model).map(({ name, type, role, meta, primaryKey }) => {
      const wire = wireType(shownType(type));
      const collation = wire.charset === COLLATION.id ? COLLATION.name : null;
      const more = ifFull('select', meta.description ?? '');
      return [name, wire.name, ...ifFull(collation), 'YES', primaryKey ? 'PRI' : '', null, role, ...more];
    }),
  };
}

/** The grain is the primary key. */
export function listKeys({ name: table, members }: QueryableModel): Listing {
  const rest = ['A', null, null, null, 'YES', 'BTREE', ''];
  const grain = members.filter(({ primaryKey }) => primaryKey);
  return {
    names: INDEX_COLUMNS.split(' '),
    rows: grain.map(({ name }, index) => [table, '0', 'PRIMARY', String(index + 1), name, ...rest]),
  };
}

/** Some drivers learn a table's columns by parsing this, a line at a time. */
export function listDefinition(model: QueryableModel): Listing {
  const lines = columnsOf(model).map(
    (column) => `  ${backTicked(column.name)} ${wireType(shownType(column.type)).name}`,
  );
  return {
    names: ['Table', 'Create Table'],
    rows: [
      [
        model.name,
        `CREATE TABLE ${backTicked(model.name)} (\n${lines.join(',\n')}\n) DEFAULT CHARSET=${COLLATION.charset}`,
      ],
    ],
  };
}

function columnsOf({ members }: QueryableModel): (Omit<Member, 'role'> & { readonly role: string })[] {
  return [...members, { name: JOIN_FIELD, type: 'varchar', role: '', meta: {} }];
}

function backTicked(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}
