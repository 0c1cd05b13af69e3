import { decimalText, parseBoundedDecimal } from '../../core/decimal.ts';
import { UserError } from '../../core/errors.ts';
import { quoteString } from '../../core/sql/quote.ts';
import { isNestedType } from '../../core/sql/types.ts';

const MAX_DIGITS = 38;

/** A filter's value as a literal that compares exactly with `member`, which has the type `type`. */
export function literal(value: string, type: string, member: string): string {
  const text = literalOf(value, /^\w+/.exec(type)?.[0] ?? '');
  if (text !== undefined) return text;
  throw new UserError(
    `'${value.slice(0, 200)}' cannot be compared with ${member}, which is of type ${type}.`,
    {
      code: 'semantic-query',
      fix: isNestedType(type) ? 'Only set and notSet work on this type.' : 'Give a value of that type.',
    },
  );
}

function literalOf(value: string, family: string): string | undefined {
  const trimmed = value.trim();
  switch (family) {
    case 'varchar':
    case 'char':
      return quoteString(value);
    case 'tinyint':
    case 'smallint':
    case 'integer':
    case 'bigint':
    case 'decimal':
      return exactNumber(trimmed);
    case 'real':
    case 'double':
      return parseBoundedDecimal(trimmed) || /^(NaN|-?Infinity)$/.test(trimmed)
        ? `${family.toUpperCase()} '${trimmed}'`
        : undefined;
    case 'boolean':
      return /^(true|1)$/i.test(trimmed) ? 'true' : /^(false|0)$/i.test(trimmed) ? 'false' : undefined;
    case 'uuid':
      return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(trimmed) ? `UUID '${trimmed}'` : undefined;
    case 'time':
      return /^\d\d?:\d\d(:\d\d(\.\d{1,12})?)?$/.test(trimmed) ? `TIME '${trimmed}'` : undefined;
    case 'varbinary':
      return `from_base64(${quoteString(trimmed)})`;
    default:
      return undefined;
  }
}

/** With an exponent Trino would read it as a double, and round the column to match. */
function exactNumber(text: string): string | undefined {
  const decimal = parseBoundedDecimal(text);
  if (!decimal) return undefined;
  const unsigned = decimalText({ ...decimal, sign: '' });
  const [before = '', after = ''] = unsigned.replace(/^0/, '').split('.');
  if (before.length + after.length > MAX_DIGITS) return undefined;
  const plain = decimal.sign + unsigned;
  return before.length > 18 ? `DECIMAL '${plain}'` : plain;
}
