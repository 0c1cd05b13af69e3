import type { SqlType } from '../../../core/sql/type-syntax.ts';

/** The same nesting with text at every leaf: the form in which values travel to Trino. */
export function textType({ name, members }: SqlType): string {
  return members.length === 0
    ? 'varchar'
    : `${name}(${members.map(({ type }) => textType(type)).join(', ')})`;
}

export function holdsNested({ members }: SqlType, name: string): boolean {
  return members.some(({ type }) => type.name === name || holdsNested(type, name));
}
