import { epochMs, parseDateTime } from '../../../core/date-time.ts';
import { plainNumber } from '../../../core/fraction.ts';
import type { SqlType } from '../../../core/sql/type-syntax.ts';

/** The one spelling that a test may use, since Trino reads it too. */
export const TIMESTAMP =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?|[A-Za-z]+\/[\w/+-]+)?)?$/;

export function isExactNumber({ name }: SqlType): boolean {
  return ['tinyint', 'smallint', 'integer', 'bigint', 'decimal'].includes(name);
}

/** One spelling for each value of the type. Text that is no such value is returned as it is. */
export function canonicalScalar(text: string, type: SqlType): string {
  if (isExactNumber(type)) return plainNumber(text);
  if (type.name === 'date' || type.name.startsWith('timestamp')) return utcTimestamp(text);
  if (type.name === 'time')
    return text.replace(/^\d\d:\d\d$/, '$&:00').replace(/\.0*$|(\.\d*[1-9])0+$/, '$1');
  if (type.name === 'boolean')
    return text.replace(/^(?:true|yes|on|1)$/i, 'true').replace(/^(?:false|no|off|0)$/i, 'false');
  if (type.name === 'uuid') return text.toLowerCase();
  return type.name === 'char' ? text.trimEnd() : text;
}

/** Midnight is the date alone, and a fraction has no trailing zeros. */
function utcTimestamp(text: string): string {
  const dateTime = TIMESTAMP.test(text) && parseDateTime(text.trimEnd());
  if (!dateTime) return text;
  const whole = new Date(epochMs(dateTime)).toISOString().slice(0, 19).replace('T', ' ');
  return `${whole}.${dateTime.clock?.fraction ?? ''}`.replace(/\.$/, '').replace(/ 00:00:00$/, '');
}
