import { digest } from '../core/digest.ts';
import type { Column } from '../core/sql/names.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import { convert, fieldChanges } from './columns.ts';

// How history moves to a table with other columns. What a model drops is only hidden, so a rollback can show it again.

/** The model's `columns`, the `old` ones that it lacks, and a hidden copy of each that loses a ROW field. */
export function carriedColumns(columns: readonly Column[], old: readonly Column[]): Column[] {
  const copies = old
    .filter((column) => losesFields(column, columns))
    .map((column) => ({ ...column, name: copyName(column) }));
  return [...columns, ...old, ...copies].filter(
    (column, index, all) => all.findIndex(({ name }) => name === column.name) === index,
  );
}

/** The select list that fills `columns`, which `carriedColumns` gave, from a table with the `old` ones. */
export function carriedCells(columns: readonly Column[], old: readonly Column[]): string {
  const cell = ({ name, type }: Column): string => {
    const source =
      old.find((column) => copyName(column) === name && losesFields(column, columns)) ??
      old.find((column) => column.name === name);
    return source ? withHiddenFields(source, type, old) : `CAST(NULL AS ${type})`;
  };
  return columns.map((column) => `${cell(column)} AS ${quoteIdentifier(column.name)}`).join(', ');
}

/** A field that comes back has its old value, in each row whose other fields have not been written since. */
function withHiddenFields(source: Column, type: string, old: readonly Column[]): string {
  const { added } = fieldChanges(source, type);
  const copies = old.filter((copy) => {
    if (copy.name !== copyName({ ...copy, name: source.name })) return false;
    const changes = fieldChanges({ ...copy, name: source.name }, type);
    return changes.narrowed.length === 0 && added.some((path) => !changes.added.includes(path));
  });
  return copies.reduce(
    (otherwise, copy) => {
      const isUnwritten = `${convert(copy, source.type)} IS NOT DISTINCT FROM ${quoteIdentifier(source.name)}`;
      return `IF(${isUnwritten}, ${convert(copy, type)}, ${otherwise})`;
    },
    convert(source, type),
  );
}

function losesFields(old: Column, columns: readonly Column[]): boolean {
  return columns.some(({ name, type }) => name === old.name && fieldChanges(old, type).dropped.length > 0);
}

function copyName({ name, type }: Column): string {
  return `ldk_hidden_${digest([name, type]).slice(0, 12)}`;
}
