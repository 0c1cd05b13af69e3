import type { Clock } from '../../compile/moments.ts';
import { lacks } from '../errors.ts';
import { asDate, asInteger, asNumber, asText, asTime, asTimestamp, asTruth, type Value } from './value.ts';

/** One of MySQL's functions. It gives undefined for a wrong number of arguments. */
export type SqlFunction = (args: readonly Value[], clock: StatementClock) => Value | undefined;
export type Functions = Readonly<Record<string, SqlFunction>>;

export interface StatementClock extends Clock {
  readonly now: number;
}

const CONVERSIONS = {
  any: (value: Value): Value => value,
  text: asText,
  number: asNumber,
  integer: asInteger,
  truth: asTruth,
  time: asTime,
  timestamp: asTimestamp,
  date: asDate,
};

type Parameter = keyof typeof CONVERSIONS;
type Arguments<Parameters> = {
  [Index in keyof Parameters]: Parameters[Index] extends Parameter ? Value : Value | undefined;
};

/** A function whose arguments are converted to these kinds. One with `?` may be left out. */
export function takes<const Parameters extends readonly (Parameter | `${Parameter}?`)[]>(
  parameters: Parameters,
  print: (...args: [...Arguments<Parameters>, StatementClock]) => Value,
): SqlFunction {
  const least = parameters.filter((kind) => !kind.endsWith('?')).length;
  return (args, clock) => {
    if (args.length < least || args.length > parameters.length) return undefined;
    const converted = parameters.map((kind, index) => {
      const value = args[index];
      return value && CONVERSIONS[kind.replace('?', '') as Parameter](value);
    });
    return print(...(converted as Arguments<Parameters>), clock);
  };
}

/** A function of one argument or more. */
export function takesMany(print: (first: Value, ...more: Value[]) => Value): SqlFunction {
  return ([first, ...more]) => first && print(first, ...more);
}

/** The entry that a keyword of the statement names. */
export function choose<T>(choices: Readonly<Record<string, T>>, { constant = '' }: Value, what: string): T {
  const key = constant.toUpperCase();
  if (Object.hasOwn(choices, key)) return choices[key] as T;
  throw lacks(`${what} ${constant}`.trim(), `Use one of: ${Object.keys(choices).join(', ')}.`);
}
