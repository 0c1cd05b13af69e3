import { isLosslessNumber } from 'lossless-json';
import type { SqlType } from '../../../core/sql/type-syntax.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import type { Datum } from '../../load/cells/datum.ts';

/** Column names are lower-case. An absent cell is NULL. */
export type DataRow = ReadonlyMap<string, Datum>;

export const TEXT_TYPE: SqlType = { name: 'varchar', sizes: [], members: [] };

/** `lines` are those of the file, which alone show whether a date was quoted. */
export function fromYaml(yaml: Yaml, lines: readonly string[]): Datum {
  const { value } = yaml;
  if (value === null || value === undefined) return null;
  if (yaml.parts.length > 0) {
    const { line, column } = yaml.sql().place;
    const text = typeof value === 'number' && !Number.isFinite(value) ? String(value) : yaml.text();
    return /['"]/.test(lines[line - 1]?.[column - 2] ?? '') ? text : unquoted(text);
  }
  const entries = yaml.entries().map(([key, item]) => [key, fromYaml(item, lines)] as const);
  return Array.isArray(value) ? entries.map(([, item]) => item) : new Map(entries);
}

/** Takes a value from Trino, or from parsed JSON. */
export function fromValue(value: unknown): Datum {
  if (value === null || value === undefined) return null;
  if (Array.isArray(value)) return value.map(fromValue);
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || isLosslessNumber(value)) return unquoted(String(value));
  return new Map(Object.entries(value).map(([key, item]) => [key, fromValue(item)]));
}

/** Quoted text is text, whatever it looks like. This may be a number or a date. */
export function unquoted(text: string): Datum {
  return { form: 'unquoted', text };
}

/** The fields of a ROW in the order of its type, from a list or a mapping. Undefined if they do not fit. */
export function rowFields(datum: Datum[] | Map<string, Datum>, { members }: SqlType): Datum[] | undefined {
  if (Array.isArray(datum)) return datum.length === members.length ? datum : undefined;
  const names = members.map(({ name }, index) => name?.toLowerCase() ?? `field${index}`);
  const given = new Map([...datum].map(([key, item]) => [key.toLowerCase(), item]));
  return [...given.keys()].every((key) => names.includes(key))
    ? names.map((name) => given.get(name) ?? null)
    : undefined;
}

export function memberOf({ members }: SqlType, index: number): SqlType {
  return members[index]?.type ?? TEXT_TYPE;
}
