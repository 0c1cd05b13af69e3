import type { Column } from '../../core/sql/names.ts';
import { normalizeType } from '../../core/sql/types.ts';
import { repeated } from '../models/header/value.ts';
import type { Yaml } from './file.ts';

/** A mapping of names to types, both in Trino's own spelling. `typeText` gives a type that Trino can read. */
export function readColumns(yaml: Yaml, typeText: (type: Yaml) => string = (type) => type.text()): Column[] {
  const columns = new Map<string, Column>();
  for (const [written, type] of yaml.entries()) {
    const name = written.toLowerCase();
    if (columns.has(name)) throw repeated(`The column ${name}`, type.place);
    columns.set(name, { name, type: normalizeType(typeText(type), type.place) });
  }
  return [...columns.values()];
}
