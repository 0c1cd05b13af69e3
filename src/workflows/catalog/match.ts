import type { CatalogColumn, CatalogTable } from './report.ts';

// Words are in lower case and without quotes, and are plain text: `_` and `%` stand for themselves.

/** Whether each word is somewhere in the table's name or comment, or in one of its columns. */
export function matchesWords(table: CatalogTable, words: readonly string[]): boolean {
  return words.every(
    (word) => tableHas(table, word) || table.columns.some((column) => columnHas(table, column, word)),
  );
}

export function matchingColumns(table: CatalogTable, words: readonly string[]): string[] {
  return table.columns
    .filter((column) => words.some((word) => columnHas(table, column, word)))
    .map(({ name }) => name);
}

/** Lower is better: a whole name before a part of one, and either before a type or a comment. */
export function rankOf(table: CatalogTable, words: readonly string[]): number {
  const rank = (word: string): number =>
    [
      isNameOf(table, word),
      table.table.includes(word),
      table.columns.some(({ name }) => name === word),
      table.columns.some(({ name }) => name.includes(word)),
      true,
    ].indexOf(true);
  return words.reduce((sum, word) => sum + rank(word), 0);
}

/** With or without its catalog and schema. */
export function isNameOf(table: CatalogTable, word: string): boolean {
  return `.${pathOf(table)}`.endsWith(`.${word}`);
}

export function pathOf({ name }: CatalogTable): string {
  return name.replaceAll('"', '');
}

/** A part of the catalog's name would match all of its tables, so only the whole counts. */
function tableHas(table: CatalogTable, word: string): boolean {
  const path = pathOf(table);
  if (word.includes('.') ? path.includes(word) : path.startsWith(`${word}.`)) return true;
  return [table.schema, table.table, table.comment].some((text) => has(text, word));
}

function columnHas(table: CatalogTable, { name, type, comment }: CatalogColumn, word: string): boolean {
  if ([name, type, comment].some((text) => has(text, word))) return true;
  // As in `orders.amount`.
  return word.includes('.') && !pathOf(table).includes(word) && `${pathOf(table)}.${name}`.includes(word);
}

function has(text: string | undefined, word: string): boolean {
  return text?.toLowerCase().includes(word) ?? false;
}
