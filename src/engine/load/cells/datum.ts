/** A value as a source gives it. Text from a CSV file may stand for anything; JSON and objects say more. */
export type Datum = null | string | Literal | Datum[] | Map<string, Datum>;

/** A value that is known not to be text, with every digit as it was written. */
export interface Literal {
  readonly form: 'number' | 'boolean' | 'binary';
  /** Hexadecimal for `binary`. */
  readonly text: string;
}

export const MAX_DEPTH = 64;

export function isContainer(datum: Datum): datum is Datum[] | Map<string, Datum> {
  return Array.isArray(datum) || datum instanceof Map;
}

/** Text as it is, and anything else as JSON. */
export function textOf(datum: Datum): string {
  if (typeof datum === 'string') return datum;
  return datum === null || isContainer(datum) ? toJson(datum) : datum.text;
}

function toJson(datum: Datum): string {
  if (datum === null || typeof datum === 'string') return JSON.stringify(datum);
  if (Array.isArray(datum)) return `[${datum.map(toJson).join(',')}]`;
  if (datum instanceof Map) {
    return `{${[...datum].map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(',')}}`;
  }
  // JSON has no spelling for binary, NaN or Infinity.
  return datum.form === 'binary' || /^-?[NI]/.test(datum.text) ? `"${datum.text}"` : datum.text;
}
