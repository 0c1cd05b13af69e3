import type { Place } from '../../errors.ts';
import type { SyntaxNode } from '../syntax.ts';
import type { SqlType } from '../type-syntax.ts';
import type { Scope } from './scope.ts';
import { through, type Use, uncertain, uniqueUses } from './uses.ts';

/** What is known of an expression. */
export interface Value {
  readonly uses: readonly Use[];
  readonly type?: SqlType | undefined;
  /** Of a ROW that the query itself puts together. */
  readonly members?: readonly Field[] | undefined;
  /** It is a table's column, or a field of one, untouched. So its own fields have the table's names. */
  readonly isStored?: boolean | undefined;
  /** The select item's expression that computes it. */
  readonly definition?: { readonly node: SyntaxNode; readonly scope: Scope } | undefined;
  /** It is any one of these, as in a UNION. */
  readonly branches?: readonly Value[] | undefined;
}

/** A column of a relation, or a member of a ROW. */
export interface Field extends Value {
  readonly name?: string | undefined;
  /** The key of the table, or the select item, that gave it that name. */
  readonly namedBy?: string | SyntaxNode | undefined;
  /** The relation's alias, or all parts of its name. */
  readonly qualifier?: readonly string[] | undefined;
  /** The select item that gave it. Absent while nothing has named a table's column. */
  readonly place?: Place | undefined;
  /** It stands for one or more columns, whose names are not known. */
  readonly isOpen?: boolean | undefined;
  /** Names that those columns surely lack. */
  readonly lacks?: readonly string[] | undefined;
}

export interface Relation {
  readonly fields: readonly Field[];
  /** All that decides which rows it has. */
  readonly rows: readonly Use[];
}

export function usesOf(values: readonly Value[]): Use[] {
  return uniqueUses(values.flatMap(({ uses }) => uses));
}

/** The field as it is read at `place`. The first reading of a table's column gives its use a place. */
export function readAt(place: Place, field: Field): Field {
  return { ...field, place, uses: field.place ? field.uses : field.uses.map((use) => ({ ...use, place })) };
}

/** The column of that name among those that an open field stands for. */
export function namedIn(open: Field, name: string): Field {
  const uses = open.isStored ? open.uses.map(({ unknown, ...use }) => ({ ...use, column: name })) : open.uses;
  return { ...open, name, uses, isOpen: false };
}

/** A member of a ROW, by its name or its index. Where they cannot be told apart, it has the sources of them all. */
export function memberOf(row: Value, key: string | number): Value {
  const pick = <T extends { readonly name?: string | undefined }>(all?: readonly T[]): T | undefined =>
    typeof key === 'number' ? all?.[key] : all?.find(({ name }) => name === key);
  const built = pick(row.members);
  if (built) return { uses: built.uses, type: built.type, members: built.members, isStored: built.isStored };
  const declared = row.type?.name === 'row' ? pick(row.type.members) : undefined;
  const name = typeof key === 'string' ? key : declared?.name;
  if (!row.isStored || name === undefined)
    return { uses: through('expression', row.uses), type: declared?.type };
  const uses = row.uses.map((use) => ({ ...use, field: use.field ? `${use.field}.${name}` : name }));
  return { uses, type: declared?.type, isStored: true };
}

/** Undefined unless the value is known to be a ROW. */
export function membersOf(row: Value): Field[] | undefined {
  const members = row.members ?? (row.type?.name === 'row' ? row.type.members : undefined);
  return members?.map(({ name }, index) => ({ ...memberOf(row, index), name }));
}

/** The fields as exactly `width` columns, for whatever goes by position. */
export function byPosition(fields: readonly Field[], width: number): Field[] {
  const first = fields.findIndex(({ isOpen }) => isOpen);
  if (first < 0 && fields.length === width) return [...fields];
  const anyOf = (candidates: readonly Field[]): Field => ({
    uses: uncertain('Which column has this position cannot be told.', usesOf(candidates)),
  });
  if (first < 0 || fields.length > width) return Array(width).fill(anyOf(fields));
  const one = ({ uses, place }: Field): Field => ({ uses, place });
  if (fields.length === width) return fields.map((field) => (field.isOpen ? one(field) : field));
  const end = fields.findLastIndex(({ isOpen }) => isOpen) + 1;
  const open = fields.slice(first, end);
  const filler = open.length === 1 && open[0] ? one(open[0]) : anyOf(open);
  const gap: Field[] = Array(width - fields.length + open.length).fill(filler);
  return [...fields.slice(0, first), ...gap, ...fields.slice(end)];
}

export function renamed(fields: readonly Field[], names: readonly string[]): Field[] {
  if (names.length === 0) return [...fields];
  return byPosition(fields, names.length).map((field, index) => ({
    ...field,
    name: names[index],
    namedBy: undefined,
  }));
}

/** Lists of columns that lie one under the other, as in UNION or VALUES. The first gives the names. */
export function stacked(lists: readonly (readonly Field[])[]): Field[] {
  const [first = []] = lists;
  if (lists.length === 1) return [...first];
  if (first.some(({ isOpen }) => isOpen)) {
    const uses = uncertain('Which columns the set operation pairs cannot be told.', usesOf(lists.flat()));
    return first.map(({ name, namedBy, place, isOpen }) => ({ name, namedBy, place, isOpen, uses }));
  }
  const aligned = lists.map((fields) => byPosition(fields, first.length));
  return first.map(({ name, namedBy, place }, index) => {
    const branches = aligned.flatMap((fields) => fields[index] ?? []);
    return { name, namedBy, place, uses: usesOf(branches), branches };
  });
}
