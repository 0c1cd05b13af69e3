import { isNumberType } from '../../../core/sql/types.ts';
import { isTimeType } from '../../layer.ts';
import { inexact, SqlError } from '../errors.ts';
import type { Expression, Field, Literal } from '../read/tree.ts';

const DATE_OR_TIME = /^\d{4}-\d\d-\d\d([ T]\d\d:\d\d|$)/;
/** By function and format, the texts that it reads as they are. */
const PLAIN_TIMES: ReadonlyMap<string, RegExp> = new Map(
  Object.entries({
    DATE: /^[\d-]{10}$/,
    TIMESTAMP: /^[\d-]{10}( [\d:]{8}(\.\d{1,6})?)?$/,
    'STR_TO_DATE %Y-%m-%d': /^[\d-]{10}$/,
    'STR_TO_DATE %Y-%m-%d %H:%i:%s': /^[\d-]{10} [\d:]{8}$/,
    'STR_TO_DATE %Y-%m-%d %H:%i:%s.%f': /^[\d-]{10} [\d:]{8}\.\d{1,6}$/,
  }),
);
const TRUTHS: ReadonlyMap<string, string> = new Map(
  Object.entries({ true: 'true', 1: 'true', false: 'false', 0: 'false' }),
);

/** Where a value belongs, text in double quotes is one, as in MySQL. */
export function literalOf(expression: Expression): Literal {
  if (expression.kind === 'literal') return expression;
  if (expression.kind === 'name' && expression.doubleQuoted)
    return { kind: 'literal', type: 'text', value: expression.parts.join('.') };
  throw new SqlError(
    'not-a-value',
    `A column can be compared only with a value, which ${expression.text} is not.`,
    'Write the value out.',
  );
}

/** Superset writes a time as `STR_TO_DATE('2026-03-01', '%Y-%m-%d')`, and Tableau as `TIMESTAMP('2026-03-01')`. */
export function timeLiteralOf(expression: Expression): Literal {
  if (expression.kind !== 'call') return literalOf(expression);
  const [text, format = ''] = expression.args.map((each) => literalOf(each).value);
  const isPlain = PLAIN_TIMES.get(`${expression.name} ${format}`.trim())?.test(text ?? '');
  return literalOf(isPlain && expression.args[0] ? expression.args[0] : expression);
}

/** The filter value that means for `field` what `literal` means in SQL. */
export function comparedValue({ member, type }: Pick<Field, 'member' | 'type'>, literal: Literal): string {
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
