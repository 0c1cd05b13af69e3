import { isPlainName } from '../../../../core/sql/grammar.ts';
import { quoteIdentifier } from '../../../../core/sql/quote.ts';
import type { CatalogColumn, CatalogReport } from '../../../../workflows/catalog/report.ts';

// The lexer refuses an open quote, which is normal in text that is being typed. So this reads only names.
const PART = /"(?:[^"\n]|"")*"?|\w+/g;
const PIECE = new RegExp(`'[^']*'?|--.*|/\\*[^]*?(?:\\*/|$)|((?:(?:${PART.source})\\.?)+)|\\S`, 'g');

export interface Suggestion {
  /** As it is written in SQL. */
  readonly label: string;
  readonly type: 'catalog' | 'schema' | 'table' | 'column';
  readonly detail: string;
}

export interface Suggestions {
  /** Where the name that they replace begins. */
  readonly from: number;
  readonly options: readonly Suggestion[];
  /** Whether only a name can stand here, and no keyword. */
  readonly isNameOnly: boolean;
}

export interface KnownTable {
  readonly path: readonly string[];
  readonly columns: readonly CatalogColumn[];
}

export interface Catalogue {
  readonly tables: readonly KnownTable[];
  /** The one that a name of two parts is in. */
  readonly catalog: string;
}

export function tablesOf({ catalogs }: Pick<CatalogReport, 'catalogs'>): KnownTable[] {
  return catalogs.flatMap(({ name, tables }) =>
    tables.map(({ schema, table, columns }) => ({ path: [name, schema, table], columns })),
  );
}

/** The names that can stand at `cursor`. Nothing in a string or a comment. */
export function suggest(text: string, cursor: number, catalogue: Catalogue): Suggestions | undefined {
  const before = [...text.slice(0, cursor).matchAll(PIECE)];
  const touched = before.at(-1);
  const isAtEnd = touched !== undefined && touched.index + touched[0].length === cursor;
  if (isAtEnd && /^(?:'|--|\/\*)/.test(touched[0])) return undefined;
  const typed = (isAtEnd && touched[1]) || '';
  const parts: string[] = typed.match(PART) ?? [];
  const unfinished = typed.endsWith(parts.at(-1) ?? '') ? (parts.pop() ?? '') : '';
  const from = cursor - unfinished.length;
  const read = tablesRead(text, catalogue);
  const qualifier = parts.map(nameOf);
  if (qualifier.length > 0) {
    const table = read.get(qualifier.join('.')) ?? findTable(qualifier, catalogue);
    const options = [...columnsOf(table), ...namesUnder(qualifier, catalogue)];
    return { from, options, isNameOnly: true };
  }
  const isTablePlace = /^(?:from|join|describe|table)$/i.test(before.at(typed ? -2 : -1)?.[0] ?? '');
  const own = isTablePlace ? tableNames(catalogue) : [...new Set(read.values())].flatMap(columnsOf);
  return { from, options: [...own, ...namesUnder([], catalogue)], isNameOnly: isTablePlace };
}

/** The tables that `text` names, by their own name and by the word after it, which may be an alias. */
function tablesRead(text: string, catalogue: Catalogue): Map<string, KnownTable> {
  const paths = [...text.matchAll(PIECE)].map(([, path = '']) => (path.match(PART) ?? []).map(nameOf));
  return new Map(
    paths.flatMap((path, index) => {
      const table = path.length > 1 && findTable(path, catalogue);
      if (!table) return [];
      const alias = paths[index + (paths[index + 1]?.[0] === 'as' ? 2 : 1)] ?? [];
      const names = [path.join('.'), ...path.slice(-1), ...alias.slice(0, 1)];
      return names.map((name) => [name, table] as const);
    }),
  );
}

function findTable(path: readonly string[], { tables, catalog }: Catalogue): KnownTable | undefined {
  const full = path.length === 2 ? [catalog, ...path] : path;
  return full.length === 3 ? tables.find((table) => startsWith(table.path, full)) : undefined;
}

function columnsOf(table: KnownTable | undefined): Suggestion[] {
  return (table?.columns ?? []).map(({ name, type }) => ({
    label: written(name),
    type: 'column',
    detail: type,
  }));
}

/** The catalogs, schemas or tables directly under `qualifier`, which may leave out the default catalog. */
function namesUnder(qualifier: readonly string[], { tables, catalog }: Catalogue): Suggestion[] {
  return [qualifier, [catalog, ...qualifier]].flatMap((prefix) => {
    const type = (['catalog', 'schema', 'table'] as const)[prefix.length];
    const names = tables.flatMap(({ path }) => (startsWith(path, prefix) && path[prefix.length]) || []);
    return type ? [...new Set(names)].map((name) => ({ label: written(name), type, detail: type })) : [];
  });
}

function tableNames({ tables, catalog }: Catalogue): Suggestion[] {
  return tables.map(({ path }) => ({
    label: path
      .slice(path[0] === catalog ? 1 : 0)
      .map(written)
      .join('.'),
    type: 'table',
    detail: 'table',
  }));
}

function startsWith(path: readonly string[], prefix: readonly string[]): boolean {
  return prefix.every((part, index) => path[index] === part);
}

function nameOf(part: string): string {
  return part.replace(/^"|"$/g, '').replaceAll('""', '"').toLowerCase();
}

function written(name: string): string {
  return isPlainName(name) ? name : quoteIdentifier(name);
}
