import { tokenize } from '../../sql/lexer.ts';
import { nest } from '../../sql/tree.ts';
import { parseType, type SqlType } from '../../sql/type-syntax.ts';

/** A type in canonical spelling, taken apart. */
export function shapeOf(type: string): SqlType {
  const parsed = parseType(nest(tokenize({ text: type, place: { file: type, line: 1, column: 1 } })), 0);
  return parsed?.type ?? { name: type, sizes: [], members: [] };
}

/** The same nesting with text at every leaf: the form in which values travel to Trino. */
export function textType({ name, members }: SqlType): string {
  return members.length === 0
    ? 'varchar'
    : `${name}(${members.map(({ type }) => textType(type)).join(', ')})`;
}

export function holdsNested({ members }: SqlType, name: string): boolean {
  return members.some(({ type }) => type.name === name || holdsNested(type, name));
}
