import type { Tokens } from './lexer.ts';
import type { TableName } from './names.ts';
import { type Block, findReferences, type QualifiedColumn, type TableReference } from './references.ts';
import { nest } from './token-groups.ts';

/** Where SQL names a table, to read it or to qualify a column. */
export interface TableMention {
  readonly name: TableName;
  /** The parts that are written, and the dots between them. */
  readonly tokens: Tokens;
}

/** A column whose first `length` parts name the table of `reference`. */
export interface Qualifier {
  readonly column: QualifiedColumn;
  readonly reference: TableReference;
  readonly length: number;
}

/** The SQL may still hold macros, so a dotted name that belongs to no relation may be a table too, as in `@STAR(a.b)`. */
export function tableMentions(tokens: Tokens, defaultCatalog: string): TableMention[] {
  const { tables, columns } = findReferences(nest(tokens));
  const mention = (names: readonly string[], written: Tokens): TableMention[] => {
    const [table = '', schema, catalog = defaultCatalog, surplus] = names.toReversed();
    return schema === undefined || surplus ? [] : [{ name: { catalog, schema, table }, tokens: written }];
  };
  return [
    ...tables.flatMap(({ parts, tokens }) => mention(parts, tokens.slice(1 - parts.length * 2))),
    ...columns.flatMap((column) => {
      const found = findQualifier(column, column.block, defaultCatalog);
      if (found) return mention(found.reference.parts, column.tokens.slice(0, found.length * 2 - 1));
      return hasRelation(column.block, column.parts[0] ?? '') ? [] : mention(column.parts, column.tokens);
    }),
  ];
}

function hasRelation(block: Block | undefined, name: string): boolean {
  return block !== undefined && (block.relations.has(name) || hasRelation(block.outer, name));
}

/** As in Trino, the innermost query wins, and within it the longest qualifier. */
export function findQualifier(
  column: QualifiedColumn,
  block: Block | undefined,
  catalog: string,
): Qualifier | undefined {
  if (!block) return undefined;
  for (let length = Math.min(3, column.parts.length - 1); length > 0; length -= 1) {
    const written = column.parts.slice(0, length);
    const namesakes = block.relations.get(written.at(-1) ?? '') ?? [];
    const reference = namesakes.find(
      (candidate) => candidate && endsWith([catalog, ...candidate.parts], written),
    );
    if (reference) return { column, reference, length };
    if (length === 1 && namesakes.length > 0) return undefined;
  }
  return findQualifier(column, block.outer, catalog);
}

function endsWith(parts: readonly string[], ending: readonly string[]): boolean {
  return ending.every((part, index) => parts[parts.length - ending.length + index] === part);
}
