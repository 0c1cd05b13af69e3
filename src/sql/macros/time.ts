import type { Moment } from '../macro-context.ts';

const TIME_VARIABLE = /^(start|end|execution|latest)_(dt|dtntz|date|ds|ts|tstz|epoch|millis|hour)$/;

export interface TimeValue {
  /** As Jinja prints it. */
  readonly text: string;
  readonly sql: string;
}

/** A millisecond since the epoch, and the microseconds past it. */
interface Instant {
  readonly ms: number;
  readonly micros: number;
}

export function isTimeVariable(name: string): boolean {
  return TIME_VARIABLE.test(name);
}

/** The value of `@start_ds` and its kin. `@end_*` is the last microsecond of the window. */
export function timeVariable(name: string, { window, executionTime }: Moment): TimeValue | undefined {
  const [, prefix, suffix] = TIME_VARIABLE.exec(name) ?? [];
  if (suffix === undefined) return undefined;
  if (prefix === 'start') return window && format({ ms: window.start, micros: 0 }, suffix);
  if (prefix === 'end') return window && format({ ms: window.end - 1, micros: 999 }, suffix);
  return format({ ms: executionTime, micros: 0 }, suffix);
}

/** From each literal that spells the last instant before `end` to the one that spells `end` itself. */
export function exclusiveEnds(end: number): ReadonlyMap<string, string> {
  return new Map(
    ['ts', 'tstz', 'epoch', 'millis'].map((suffix) => [
      format({ ms: end - 1, micros: 999 }, suffix).sql,
      format({ ms: end, micros: 0 }, suffix).sql,
    ]),
  );
}

function format({ ms, micros }: Instant, suffix: string): TimeValue {
  const iso = new Date(ms).toISOString();
  const day = iso.slice(0, 10);
  const fraction = iso.slice(19, 23) + String(micros).padStart(3, '0');
  const isWhole = fraction === '.000000';
  const time = `${day} ${iso.slice(11, 19)}${isWhole ? '' : fraction}`;
  const timestamp = micros === 0 ? 'TIMESTAMP' : 'TIMESTAMP(6)';
  switch (suffix) {
    case 'dt':
      return cast(`${time}+00:00`, `${timestamp} WITH TIME ZONE`);
    case 'dtntz':
      return cast(time, timestamp);
    case 'date':
      return cast(day, 'DATE');
    case 'ds':
      return string(day);
    case 'ts':
      return string(time);
    case 'tstz':
      return string(`${time}+00:00`);
    case 'epoch':
      return number(ms % 1000 === 0 ? `${ms / 1000}.0` : String(ms / 1000));
    case 'millis':
      return number(String(ms));
    default:
      return number(String(new Date(ms).getUTCHours()));
  }
}

function cast(text: string, type: string): TimeValue {
  return { text, sql: `CAST('${text}' AS ${type})` };
}

function string(text: string): TimeValue {
  return { text, sql: `'${text}'` };
}

function number(text: string): TimeValue {
  return { text, sql: text };
}
