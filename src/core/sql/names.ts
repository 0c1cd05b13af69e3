import { quoteIdentifier } from './quote.ts';

/** Every part is lower-case, as Trino stores it. */
export interface TableName {
  readonly catalog: string;
  readonly schema: string;
  readonly table: string;
}

/** `type` is in Trino's own spelling. */
export interface Column {
  readonly name: string;
  readonly type: string;
}

/** `catalog.schema.table`, quoted only where needed: the key in maps and state, and the form users read. */
export function tableKey({ catalog, schema, table }: TableName): string {
  return [catalog, schema, table]
    .map((part) => (/^[a-z0-9_]+$/.test(part) ? part : quoteIdentifier(part)))
    .join('.');
}

export function quoteTable(name: TableName): string {
  return `${quoteSchema(name)}.${quoteIdentifier(name.table)}`;
}

export function quoteSchema({ catalog, schema }: Pick<TableName, 'catalog' | 'schema'>): string {
  return `${quoteIdentifier(catalog)}.${quoteIdentifier(schema)}`;
}

export function quoteColumns(columns: readonly Pick<Column, 'name'>[]): string {
  return columns.map(({ name }) => quoteIdentifier(name)).join(', ');
}
