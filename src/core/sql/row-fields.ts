import { quoteIdentifier } from './quote.ts';
import type { SqlType } from './type-syntax.ts';

// Trino casts and coerces a ROW by position, whatever its fields are called. Here they are matched by name.

/** A place inside a value, such as `size.width`, with its type on each side that has it. */
export interface FieldPair {
  readonly path: string;
  readonly from?: SqlType;
  readonly to?: SqlType;
}

/** What two types hold at each place, down to where they are no longer containers of one kind. */
export function pairFields(path: string, from: SqlType, to: SqlType): FieldPair[] {
  const sources = sourceIndexes(from, to);
  if (!sources) return [{ path, from, to }];
  const inner = (name: string | undefined): string => (name === undefined ? path : `${path}.${name}`);
  return [
    ...to.members.flatMap(({ name, type }, index) => {
      const source = from.members[sources[index] ?? -1];
      return source ? pairFields(inner(name), source.type, type) : [{ path: inner(name), to: type }];
    }),
    ...from.members.flatMap(({ name, type }, index) =>
      sources.includes(index) ? [] : [{ path: inner(name), from: type }],
    ),
  ];
}

/**
 * `value`, of the type `from`, arranged so that a cast to `to` puts each field under its own name, and NULL in a
 * field that it lacks. JSON that is to be text is formatted, since a cast unquotes strings and fails on objects.
 */
export function arrangeFields(value: string, from: SqlType, to: SqlType): string {
  return arrange(value, from, to, { depth: 0, byName: false });
}

/** `value` with its fields in the order of `type`, even if they are in another by the time that the SQL runs. */
export function pinFields(value: string, type: SqlType): string {
  return arrange(value, type, type, { depth: 0, byName: true });
}

interface Walk {
  /** Keeps the parameters of nested lambdas apart. */
  readonly depth: number;
  readonly byName: boolean;
}

function arrange(value: string, from: SqlType, to: SqlType, { depth, byName }: Walk): string {
  if (from.name === 'json' && to.name === 'varchar') return `json_format(${value})`;
  const sources = sourceIndexes(from, to);
  if (!sources) return value;
  const [key, item] = [`k${depth}`, `v${depth}`];
  const member = (text: string, index: number): string => {
    const [source, target] = [from.members[sources[index] ?? -1], to.members[index]];
    return source && target ? arrange(text, source.type, target.type, { depth: depth + 1, byName }) : 'NULL';
  };
  const mapped = (call: string, input: string, parameters: string, text: string, index: number): string => {
    const body = member(text, index);
    return body === text ? input : `${call}(${input}, ${parameters} -> ${body})`;
  };
  if (to.name === 'array') return mapped('transform', value, item, item, 0);
  if (to.name === 'map') {
    const values = mapped('transform_values', value, `(${key}, ${item})`, item, 1);
    return mapped('transform_keys', values, `(${key}, ${item})`, key, 0);
  }
  const atPosition = (index: number): string => `(${value})[${index + 1}]`;
  const fields = sources.map((source, index) => {
    const name = byName && hasNames(from) ? from.members[source]?.name : undefined;
    return member(name ? `${value}.${quoteIdentifier(name)}` : atPosition(source), index);
  });
  const isAsItWas =
    fields.length === from.members.length && fields.every((field, index) => field === atPosition(index));
  return isAsItWas ? value : `IF((${value}) IS NOT NULL, ROW(${fields.join(', ')}))`;
}

/** For each member of `to`, its index in `from`, or -1. Undefined unless they are containers of one kind. */
function sourceIndexes(from: SqlType, to: SqlType): number[] | undefined {
  if (from.name !== to.name || to.members.length === 0) return undefined;
  if (hasNames(from) && hasNames(to))
    return to.members.map(({ name }) => from.members.findIndex((member) => member.name === name));
  return from.members.length === to.members.length ? to.members.map((_, index) => index) : undefined;
}

/** `ROW(1, 2)` has only positions. */
function hasNames({ members }: SqlType): boolean {
  return new Set(members.flatMap(({ name }) => name ?? [])).size === members.length;
}
