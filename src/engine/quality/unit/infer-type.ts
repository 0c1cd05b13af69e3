import type { SqlType } from '../../../core/sql/type-syntax.ts';
import { type Datum, isContainer, textOf } from '../../load/cells/datum.ts';
import { TEXT_TYPE } from './datum.ts';
import { TIMESTAMP } from './scalars.ts';

/** A leading zero makes it a code, such as 007, and so text. */
const NUMBER = /^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$|^-?Infinity$|^NaN$/i;
const DOUBLE_DIGITS = 15;
const MAX_DIGITS = 38;

/** A type that holds all the values unchanged. Undefined when they are all NULL. */
export function inferType(data: readonly Datum[]): SqlType | undefined {
  const present = data.filter((datum) => datum !== null);
  if (present.length === 0) return undefined;
  if (present.every((datum) => Array.isArray(datum))) {
    return { name: 'array', sizes: [], members: [{ type: inferType(present.flat()) ?? TEXT_TYPE }] };
  }
  if (present.every((datum) => datum instanceof Map)) {
    const names = [...new Set(present.flatMap((fields) => [...fields.keys()]))];
    const members = names.map((name) => ({
      name,
      type: inferType(present.map((fields) => fields.get(name) ?? null)) ?? TEXT_TYPE,
    }));
    return { name: 'row', sizes: [], members };
  }
  return scalarType(present.filter((datum) => !isContainer(datum)));
}

function scalarType(scalars: readonly Datum[]): SqlType {
  const texts = scalars.map(textOf);
  if (scalars.some((datum) => typeof datum === 'string')) return TEXT_TYPE;
  if (texts.every((text) => /^(?:true|false)$/i.test(text))) return simple('boolean');
  if (texts.every((text) => NUMBER.test(text))) return numberType(texts);
  const times = texts.flatMap((text) => [TIMESTAMP.exec(text)].filter((match) => match !== null));
  if (times.length < texts.length) return TEXT_TYPE;
  if (times.every(([, , clock]) => !clock)) return simple('date');
  const precision = times.reduce((most, [, , , , fraction = '']) => Math.max(most, fraction.length), 6);
  return simple(times.some((match) => match[5]) ? 'timestamp with time zone' : 'timestamp', precision);
}

/** Fractions are doubles, as in the Python tools, unless a double would round them. */
function numberType(texts: readonly string[]): SqlType {
  if (texts.some((text) => /[a-z]/i.test(text))) return simple('double');
  const parts = texts.map((text) => text.replace(/^[-+]/, '').split('.'));
  const [whole = 0, scale = 0] = [0, 1].map((side) =>
    Math.max(...parts.map((part) => part[side]?.length ?? 0)),
  );
  const isWhole = parts.every((part) => part.length === 1);
  if (isWhole && texts.every((text) => BigInt.asIntN(64, BigInt(text)) === BigInt(text)))
    return simple('bigint');
  if (whole + scale <= DOUBLE_DIGITS) return simple('double');
  return whole + scale <= MAX_DIGITS ? simple('decimal', whole + scale, scale) : TEXT_TYPE;
}

function simple(name: string, ...sizes: number[]): SqlType {
  return { name, sizes, members: [] };
}
