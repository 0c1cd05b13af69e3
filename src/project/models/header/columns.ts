import type { Token } from '../../../core/sql/lexer.ts';
import type { Column } from '../../../core/sql/names.ts';
import { normalizeType } from '../../../core/sql/types.ts';
import {
  asColumnName,
  asList,
  asTemplate,
  asText,
  badValue,
  expanded,
  part,
  repeated,
  type Value,
} from './value.ts';

/** `(a BIGINT, b MAP<VARCHAR, INT>)`. */
export function asColumns(value: Value): Column[] {
  const columns = new Map<string, Column>();
  for (const item of rejoinAngleBrackets(asList(value))) {
    const name = asColumnName(part(item, item.tokens.slice(0, 1)));
    if (item.tokens.length < 2)
      throw badValue(item, 'a list of names with their types', `Give ${name} a type.`);
    if (columns.has(name)) throw repeated(`The column ${name}`, item.place);
    columns.set(name, { name, type: asType(part(item, item.tokens.slice(1))) });
  }
  if (columns.size === 0)
    throw badValue(value, 'a list of names with their types', 'List the columns, or remove it.');
  return [...columns.values()];
}

export function asType(value: Value): string {
  const type = expanded(value);
  return normalizeType(type.tokens[0]?.kind === 'string' ? asText(type) : asTemplate(type).text, value.place);
}

/** A list is split at every comma outside ( ) and [ ], which includes those inside < >. */
function rejoinAngleBrackets(items: readonly Value[]): Value[] {
  const joined: Value[] = [];
  let tokens: Token[] = [];
  let depth = 0;
  for (const item of items) {
    for (const token of item.tokens) {
      tokens.push(token);
      depth += Number(token.key === '<') - Number(token.key === '>');
    }
    if (depth > 0 && item !== items.at(-1)) {
      tokens.push({ ...(tokens.at(-1) as Token), kind: 'symbol', text: ',', key: ',', before: '' });
    } else {
      joined.push(part(item, tokens));
      tokens = [];
    }
  }
  return joined;
}
