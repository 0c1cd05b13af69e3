import { columnStarts } from '../../core/sql/column-references.ts';
import { sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import type { KeyPart } from '../../project/models/write/keys.ts';

/** Tells columns from other names with the syntax tree, which reading a project does not load. */
export function keyParts(expressions: readonly Tokens[], columns: readonly Column[]): KeyPart[] {
  return expressions.map((tokens) => {
    const [only] = tokens.length === 1 ? tokens : [];
    return {
      on: qualifier(tokens, columns),
      type: columns.find(({ name }) => only && name === nameOf(only))?.type,
    };
  });
}

/** Puts `alias.` before each name of one of the model's columns. */
function qualifier(tokens: Tokens, columns: readonly Column[]): KeyPart['on'] {
  const starts = columnStarts(tokens);
  return (alias) => {
    const qualified = tokens.map((token, index) =>
      starts.has(index) && columns.some(({ name }) => name === nameOf(token))
        ? { ...token, text: `${alias}.${token.text}` }
        : token,
    );
    return sql`(${toSql(qualified)})`;
  };
}
