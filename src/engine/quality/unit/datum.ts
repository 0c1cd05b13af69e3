import { isLosslessNumber } from 'lossless-json';
import type { SqlType } from '../../../core/sql/type-syntax.ts';
import type { Yaml } from '../../../project/yaml/file.ts';

/** A value in a test, kept as text until the type of its column is known. */
export type Datum = null | Scalar | Datum[] | Map<string, Datum>;

export interface Scalar {
  readonly text: string;
  /** Quoted text is text, whatever it looks like. */
  readonly quoted: boolean;
}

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
    return { text, quoted: /['"]/.test(lines[line - 1]?.[column - 2] ?? '') };
  }
  const entries = yaml.entries().map(([key, item]) => [key, fromYaml(item, lines)] as const);
  return Array.isArray(value) ? entries.map(([, item]) => item) : new Map(entries);
}

/** Takes a value from Trino, or from parsed JSON. */
export function fromValue(value: unknown): Datum {
  if (value === null || value === undefined) return null;
  if (Array.isArray(value)) return value.map(fromValue);
  if (typeof value !== 'object' || isLosslessNumber(value))
    return { text: String(value), quoted: typeof value === 'string' };
  return new Map(Object.entries(value).map(([key, item]) => [key, fromValue(item)]));
}

export function isScalar(datum: Datum): datum is Scalar {
  return datum !== null && 'text' in datum;
}

export function toJson(datum: Datum): string {
  if (datum === null) return 'null';
  if (Array.isArray(datum)) return `[${datum.map(toJson).join(',')}]`;
  if (!isScalar(datum))
    return `{${[...datum].map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(',')}}`;
  const isLiteral =
    !datum.quoted && /^(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?)$/.test(datum.text);
  return isLiteral ? datum.text : JSON.stringify(datum.text);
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
