import { type Place, UserError } from '../../core/errors.ts';
import type { TableName } from '../../core/sql/names.ts';

const PART = String.raw`(?:"((?:[^"]|"")+)"|([^\s."]+))`;
const NAME = new RegExp(String.raw`^(?:${PART}\s*\.\s*)?${PART}\s*\.\s*${PART}$`);

/** Reads `[catalog.]schema.table`, with or without double quotes, into lower case. */
export function parseTableName(text: string, defaultCatalog: string, place?: Place): TableName {
  const name = tryTableName(text, defaultCatalog);
  if (name) return name;
  throw new UserError(`${text} is not a table name with a schema.`, {
    code: 'model',
    place,
    fix: 'Write it as schema.table or catalog.schema.table.',
  });
}

export function tryTableName(text: string, defaultCatalog: string): TableName | undefined {
  const match = NAME.exec(text.trim().toLowerCase());
  if (!match) return undefined;
  const [catalog, schema, table] = [1, 3, 5].map(
    (group) => match[group]?.replaceAll('""', '"') ?? match[group + 1],
  );
  return schema && table ? { catalog: catalog ?? defaultCatalog, schema, table } : undefined;
}
