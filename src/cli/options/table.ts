import { UserError } from '../../core/errors.ts';
import type { TableName } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { parseTableName, tryTableName } from '../../project/models/table-name.ts';
import type { Target } from '../target.ts';

/** A table's name as typed, completed with the target's catalog and schema. */
export function tableArgument(text: string, { catalog = '', schema }: Target): TableName {
  const inSchema =
    schema === undefined ? undefined : tryTableName(`${quoteIdentifier(schema)}.${text}`, catalog);
  const name = tryTableName(text, catalog) ?? inSchema ?? parseTableName(text, catalog);
  if (name.catalog) return name;
  throw new UserError(`${text} names no catalog, and neither does the connection.`, {
    code: 'usage',
    fix: 'Write it as catalog.schema.table.',
  });
}

/** The names in a flag that may be repeated, and may list several with commas. */
export function columnList(values: readonly string[] | undefined): string[] | undefined {
  return values
    ?.flatMap((value) => value.match(/(?:"[^"]*"|[^,])+/g) ?? [])
    .map((name) => name.trim().replace(/^"(.*)"$/s, (_, inner: string) => inner.replaceAll('""', '"')));
}
