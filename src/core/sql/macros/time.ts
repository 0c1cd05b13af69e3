import type { Moment } from '../macro-context.ts';

const SUFFIXES = ['dt', 'dtntz', 'date', 'ds', 'ts', 'tstz', 'epoch', 'millis', 'hour'] as const;
const TIME_VARIABLE = new RegExp(`^(start|end|execution|latest)_(${SUFFIXES.join('|')})$`);

type Suffix = (typeof SUFFIXES)[number];

export interface TimeValue {
  /** As Jinja prints it. */
  readonly text: string;
  readonly sql: string;
}

export function isTimeVariable(name: string): boolean {
  return TIME_VARIABLE.test(name);
}

/** The value of `@start_ds` and its kin. `@end_*` is the last microsecond of the window. */
export function timeVariable(name: string, { window, executionTime }: Moment): TimeValue | undefined {
  const [, prefix, suffix] = TIME_VARIABLE.exec(name) ?? [];
  if (suffix === undefined) return undefined;
  if (prefix === 'start') return window && spellings(window.start, 0)[suffix as Suffix];
  if (prefix === 'end') return window && spellings(window.end - 1, 999)[suffix as Suffix];
  return spellings(executionTime, 0)[suffix as Suffix];
}

/** From each literal that spells the last instant before `end` to the one that spells `end` itself. */
export function exclusiveEnds(end: number): ReadonlyMap<string, string> {
  const [last, next] = [spellings(end - 1, 999), spellings(end, 0)];
  return new Map(
    (['ts', 'tstz', 'epoch', 'millis'] as const).map((suffix) => [last[suffix].sql, next[suffix].sql]),
  );
}

/** Of the instant that is `micros` past a millisecond since the epoch. */
function spellings(ms: number, micros: number): Record<Suffix, TimeValue> {
  const iso = new Date(ms).toISOString();
  const day = iso.slice(0, 10);
  const fraction = iso.slice(19, 23) + String(micros).padStart(3, '0');
  const time = `${day} ${iso.slice(11, 19)}${fraction === '.000000' ? '' : fraction}`;
  const timestamp = micros === 0 ? 'TIMESTAMP' : 'TIMESTAMP(6)';
  return {
    dt: cast(`${time}+00:00`, `${timestamp} WITH TIME ZONE`),
    dtntz: cast(time, timestamp),
    date: cast(day, 'DATE'),
    ds: string(day),
    ts: string(time),
    tstz: string(`${time}+00:00`),
    epoch: number(ms % 1000 === 0 ? `${ms / 1000}.0` : String(ms / 1000)),
    millis: number(String(ms)),
    hour: number(String(Number(iso.slice(11, 13)))),
  };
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
