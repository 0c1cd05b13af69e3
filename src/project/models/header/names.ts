import { type TableName, tableKey } from '../../../core/sql/names.ts';
import { unquote } from '../../../core/sql/tokens.ts';
import { parseTableName } from '../table-name.ts';
import { asList, expanded, type Value } from './value.ts';

/** A dotted name, or a string that holds one. */
export function asTableName(value: Value, defaultCatalog: string): TableName {
  const { tokens } = expanded(value);
  const pieces = tokens.map((token, index) => {
    if (tokens.length === 1 || token.kind === 'string') return unquote(token);
    return index > 0 && token.before ? ` ${token.text}` : token.text;
  });
  return parseTableName(pieces.join(''), defaultCatalog, value.place);
}

export function asTableKeys(value: Value, defaultCatalog: string): string[] {
  return asList(value).map((item) => tableKey(asTableName(item, defaultCatalog)));
}
