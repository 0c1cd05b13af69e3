import { UserError } from '../errors.ts';
import { joinSql, type Sql, sql } from './fragment.ts';
import type { Token, Tokens } from './lexer.ts';
import { quoteTable, type TableName, tableKey } from './names.ts';
import { toSql } from './print.ts';
import { quoteIdentifier } from './quote.ts';
import { type Block, findReferences, type TableReference } from './references.ts';
import { fullName } from './scan-tables.ts';
import { findQualifier, type Qualifier } from './table-mentions.ts';
import { nest } from './token-groups.ts';

export type Relation = { readonly table: TableName } | { readonly query: Sql };

/** What to read in place of a table. `undefined` leaves it as it is. */
export type Resolver = (name: TableName) => Relation | undefined;

type Replacements = Map<Token, Sql | string>;

/**
 * Swaps tables for what `resolve` gives, in such a way that columns can still use the old names.
 * Other tables gain their catalog, so the result means the same in any session.
 */
export function bindTables(original: Tokens, defaultCatalog: string, resolve: Resolver): Sql {
  // Replacements go by identity, and a macro may have used one token twice.
  const tokens = original.map((token) => ({ ...token }));
  const { tables, columns } = findReferences(nest(tokens));
  const qualifiers = columns.flatMap((column) => findQualifier(column, column.block, defaultCatalog) ?? []);
  const needLongAlias = new Set(qualifiers.filter(isShadowed).map(({ reference }) => reference));
  const replacements: Replacements = new Map();
  const newNames = new Map<TableReference, string>();

  for (const reference of tables) {
    const name = fullName(reference, defaultCatalog);
    const relation = resolve(name);
    if (!relation) {
      addCatalog(replacements, reference, name);
      continue;
    }
    const alias = quoteIdentifier(needLongAlias.has(reference) ? tableKey(name) : name.table);
    const source = sourceOf(reference, name, relation);
    replace(
      replacements,
      reference.tokens,
      reference.role === 'query' ? sql`SELECT * FROM ${source} AS ${alias}` : source,
    );
    if (reference.aliasAfter) append(replacements, reference.aliasAfter, ` AS ${alias}`);
    newNames.set(reference, reference.role === 'target' ? source.text : alias);
  }
  for (const { column, reference, length } of qualifiers) {
    const newName = newNames.get(reference);
    const stillWorks = length === 1 && reference.role !== 'target' && !needLongAlias.has(reference);
    if (newName && !stillWorks) replace(replacements, column.tokens.slice(0, length * 2 - 1), newName);
  }
  const schema = bareSchema(tokens);
  if (schema) replacements.set(schema, `${quoteIdentifier(defaultCatalog)}.${schema.text}`);
  return toSql(tokens, replacements);
}

/** The name in CREATE, DROP or ALTER SCHEMA, if it has no catalog. */
function bareSchema(tokens: Tokens): Token | undefined {
  const keys = tokens.slice(0, 5).map(({ key }) => `${key} `);
  const prefix = /^(CREATE|DROP|ALTER) SCHEMA (IF (NOT )?EXISTS )?/.exec(keys.join(''))?.[0];
  const [name, next] = prefix ? tokens.slice(prefix.split(' ').length - 1) : [];
  return next?.key === '.' ? undefined : name;
}

/** Whether the table's name alone could mean another relation, as `a.orders.id` beside `b.orders` would. */
function isShadowed({ column, reference, length }: Qualifier): boolean {
  if (length === 1) return false;
  for (let block: Block | undefined = column.block; block; block = block.outer) {
    const namesakes = block.relations.get(reference.parts.at(-1) ?? '');
    if (namesakes) return namesakes.length > 1 || namesakes[0] !== reference;
  }
  return false;
}

function sourceOf({ role, versioned, place }: TableReference, name: TableName, relation: Relation): Sql {
  if ('table' in relation) return joinSql([quoteTable(relation.table)]);
  if (role === 'target' || versioned) {
    const use = versioned ? 'has no earlier versions' : 'cannot be the target of a statement';
    throw new UserError(`${tableKey(name)} stands for a query here, so it ${use}.`, {
      code: 'sql',
      fix: 'Name a table, or a model of a kind that stores its rows.',
      place,
    });
  }
  return role === 'argument' ? relation.query : sql`(${relation.query})`;
}

function addCatalog(replacements: Replacements, { parts, tokens }: TableReference, name: TableName): void {
  const schema = parts.length === 2 ? tokens.at(-3) : undefined;
  if (schema) replacements.set(schema, `${quoteIdentifier(name.catalog)}.${schema.text}`);
}

function replace(replacements: Replacements, tokens: Tokens, text: Sql | string): void {
  for (const [index, token] of tokens.entries()) replacements.set(token, index === 0 ? text : '');
}

function append(replacements: Replacements, token: Token, text: string): void {
  replacements.set(token, joinSql([replacements.get(token) ?? token.text, text]));
}
