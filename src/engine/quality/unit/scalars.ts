import { plainNumber } from '../../../core/fraction.ts';
import type { SqlType } from '../../../core/sql/type-syntax.ts';
import { findZone, instantOf } from '../../../core/wall-time.ts';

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
  const wall = Date.parse(`${date}T${clock}:${seconds}Z`);
  // Date.parse takes 30 February for a day in March.
  if (Number.isNaN(wall) || !new Date(wall).toISOString().startsWith(`${date}`)) return text;
  const instant = instantIn(zone, wall);
  if (instant === undefined) return text;
  const whole = new Date(instant).toISOString().slice(0, 19).replace('T', ' ');
  return `${whole}.${fraction}`.replace(/\.?0*$/, '').replace(/ 00:00:00$/, '');
}

/** `written` is an offset, or the name of a zone. */
function instantIn(written: string, wall: number): number | undefined {
  const [, sign, hours, minutes = 0] = /^([-+])(\d\d):?(\d\d)?$/.exec(written) ?? [];
  if (sign) return wall - (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
  const zone = findZone(written === 'Z' ? 'UTC' : written);
  return zone && instantOf(wall, zone);
}
