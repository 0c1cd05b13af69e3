import { isNumberType } from '../../core/sql/types.ts';
import { isTimeType } from '../layer.ts';
import { inexact, SqlError, USE_PLAIN_SQL } from './errors.ts';
import type { Expression, Literal } from './expression.ts';
import { type Field, hasField, type Scope } from './scope.ts';

const DATE_OR_TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d|$)/;
const TRUTHS: ReadonlyMap<string, string> = new Map(
  Object.entries({ true: 'true', 1: 'true', false: 'false', 0: 'false' }),
);

/** Where a value belongs, text in double quotes is one, as in MySQL, unless it could as well be a column. */
export function literalOf(expression: Expression, scope: Scope): Literal {
  if (expression.kind === 'literal') return expression;
  if (expression.kind !== 'name' || !expression.doubleQuoted)
    throw new SqlError(
      'not-a-value',
      `A column can be compared only with a value, which ${expression.text} is not.`,
      `Write the value out. ${USE_PLAIN_SQL}`,
    );
  const value = expression.parts.join('.');
  if (!hasField(scope, value)) return { kind: 'literal', type: 'text', value };
  throw inexact(`${expression.text} could be text or a column.`, 'Put text in single quotes.');
}

/** The filter value that means for `field` what `literal` means in SQL. */
export function comparedValue({ member, type }: Field, literal: Literal): string {
  const { value } = literal;
  if (literal.type === 'null')
    throw inexact(`Comparing ${member} with NULL is never true or false.`, 'Write IS NULL or IS NOT NULL.');
  const refuse = (fix: string): never => {
    throw inexact(
      `${member} is of type ${type}, so it cannot be compared with the ${literal.type} ${value}.`,
      fix,
    );
  };
  if (type === 'boolean') return TRUTHS.get(value.toLowerCase()) ?? refuse('Write TRUE or FALSE.');
  if (isNumberType(type)) return literal.type === 'boolean' ? refuse('Write a number.') : value;
  // MySQL would compare text with a number as numbers, so that '007' = 7.
  if (literal.type !== 'text') return refuse('Put the value in single quotes.');
  if (type === 'varbinary') return Buffer.from(value).toString('base64');
  // A filter also takes phrases such as `yesterday`, which SQL does not.
  if (!isTimeType(type) || DATE_OR_TIME.test(value)) return value;
  return refuse("Write it as '2026-03-01' or '2026-03-01 14:30:00'.");
}

/** The same pattern as filters take it: only `%`, `_` and a backslash are escaped, each by a backslash. */
export function likePattern(pattern: string, escaper: string): string {
  let result = '';
  for (let index = 0; index < pattern.length; index++) {
    const isEscaped = pattern[index] === escaper && index + 1 < pattern.length;
    const character = pattern.charAt(isEscaped ? ++index : index);
    result += character === '\\' || (isEscaped && '%_'.includes(character)) ? `\\${character}` : character;
  }
  return result;
}
