import { tooLarge } from '../compose.ts';
import { asDottedName, isPlainName } from '../grammar.ts';
import { MAX_SQL_LENGTH, type Token } from '../lexer.ts';
import { toSql } from '../print.ts';
import { quoteIdentifier, quoteString } from '../quote.ts';
import { flatten, type Nodes } from '../token-groups.ts';
import { unquote } from '../tokens.ts';

/** Gives a variable's value. When there is none, it throws if `required`. */
type Lookup = (name: string, required: boolean) => Nodes | undefined;

const VARIABLE = /@\{(\w+)\}|@(\w+)/g;

/** Fills the variables into `sales_@{region}`, `"sales @{region}"` or `@'sales_@{region}'`. */
export function fillPattern(token: Token, lookUp: Lookup): Nodes {
  const isString = /^@['"]/.test(token.text);
  const inQuotes = isString || token.kind === 'quoted';
  const pattern = unquote({ ...token, text: token.text.slice(isString ? 1 : 0) });
  const whole = inQuotes ? undefined : /^@\{(\w+)\}$/.exec(pattern)?.[1];
  const value = whole === undefined ? undefined : lookUp(whole.toLowerCase(), true);
  if (value && asDottedName(value)) return value;

  let length = 0;
  // In quotes, an @ that names no variable is just text, as in an email address.
  const text = pattern.replace(VARIABLE, (written, braced: string | undefined, bare: string | undefined) => {
    const found = lookUp((braced ?? bare ?? '').toLowerCase(), braced !== undefined || !inQuotes);
    const filled = found ? textOf(found) : written;
    length += filled.length;
    if (length > MAX_SQL_LENGTH) throw tooLarge(token);
    return filled;
  });
  if (isString) return [{ ...token, kind: 'string', text: quoteString(text), generated: true }];
  return [token.kind === 'quoted' ? { ...token, text: quoteIdentifier(text) } : identifier(token, text)];
}

/** A name in place of `at`, quoted only where it must be. */
export function identifier(at: Token, name: string): Token {
  return isPlainName(name)
    ? { ...at, kind: 'word', text: name, key: name.toUpperCase() }
    : { ...at, kind: 'quoted', text: quoteIdentifier(name), key: '' };
}

export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].map(([, braced, bare]) => (braced ?? bare ?? '').toLowerCase());
}

/** A string or a name without its quotes; anything else as SQL. */
export function textOf(value: Nodes): string {
  const [only, more] = value;
  return only && only.kind !== 'group' && !more ? unquote(only) : toSql(flatten(value)).text;
}
