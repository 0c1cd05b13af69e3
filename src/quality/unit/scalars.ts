import type { SqlType } from '../../sql/type-syntax.ts';
import { plainNumber } from '../fraction.ts';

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
  const [, date, clock = '00:00', seconds = '00', fraction = '', zone = 'Z'] = TIMESTAMP.exec(text) ?? [];
  const local = Date.parse(`${date}T${clock}:${seconds}Z`);
  const instant = new Date(local - offsetMs(zone, local));
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(instant.getTime()) || !new Date(local).toISOString().startsWith(`${date}`)) return text;
  const whole = instant.toISOString().slice(0, 19).replace('T', ' ');
  return `${whole}.${fraction}`.replace(/\.?0*$/, '').replace(/ 00:00:00$/, '');
}

function offsetMs(zone: string, local: number): number {
  if (!zone.includes('/')) {
    const [, sign, hours = 0, minutes = 0] = /([-+])(\d\d):?(\d\d)?/.exec(zone) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  }
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
    const offsetAt = (time: number): number => offsetMs(format.format(time).split('GMT')[1] ?? '', time);
    return offsetAt(local - offsetAt(local));
  } catch {
    return Number.NaN;
  }
}
