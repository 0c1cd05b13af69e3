import type { SemanticLayer } from '../../semantic/layer.ts';
import { listModels, type QueryableModel } from '../../semantic/members.ts';
import { JOIN_FIELD } from '../../semantic/sql/plan/scope.ts';
import { quoteText } from '../../semantic/sql/read/lexer.ts';
import { COLLATION, shownType, type WireType, wireType } from './column-types.ts';

// Models and metrics as MySQL describes its tables.

export interface TableFacts {
  readonly name: string;
  readonly comment: string;
  readonly columns: readonly ColumnFacts[];
}

export interface ColumnFacts {
  readonly name: string;
  readonly wire: WireType;
  readonly role: string;
  readonly comment: string;
  readonly isKey: boolean;
}

export function describeTables(layer: SemanticLayer): TableFacts[] {
  return listModels(layer)
    .map(describeTable)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function describeTable({ name, meta, members }: QueryableModel): TableFacts {
  const columns = members.map((member) => ({
    ...describeColumn(member),
    role: member.role,
    comment: member.meta.description ?? '',
    isKey: member.primaryKey ?? false,
  }));
  const joinField = describeColumn({ name: JOIN_FIELD, type: 'varchar' });
  return { name, comment: meta.description ?? '', columns: [...columns, joinField] };
}

export function describeColumn({
  name,
  type,
}: {
  readonly name: string;
  readonly type: string;
}): ColumnFacts {
  return { name, wire: wireType(shownType(type)), role: '', comment: '', isKey: false };
}

/** Some drivers learn a table's columns by parsing this, a line at a time. */
export function createTable({ name, comment, columns }: TableFacts): string {
  const commented = (mark: string, text: string): string =>
    text && ` ${mark}${quoteText(text.trim().replace(/\s+/g, ' '))}`;
  const key = columns.filter(({ isKey }) => isKey).map((column) => backTicked(column.name));
  const lines = [
    ...columns.map(
      (column) => `${backTicked(column.name)} ${column.wire.name}${commented('COMMENT ', column.comment)}`,
    ),
    ...(key.length > 0 ? [`PRIMARY KEY (${key})`] : []),
  ];
  const options = `DEFAULT CHARSET=${COLLATION.charset}${commented('COMMENT=', comment)}`;
  return `CREATE TABLE ${backTicked(name)} (\n  ${lines.join(',\n  ')}\n) ${options}`;
}

export function backTicked(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}
