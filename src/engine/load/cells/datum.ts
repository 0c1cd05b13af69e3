/** A value as a source gives it. Text from a CSV file may stand for anything; JSON, YAML and objects say more. */
export type Datum = null | string | Literal | Datum[] | Map<string, Datum>;

/** A value that was not given as text, with every digit as it was written. */
export interface Literal {
  /** `unquoted`: a value in a unit test, whose type is not known yet. */
  readonly form: 'number' | 'boolean' | 'binary' | 'unquoted';
  /** Hexadecimal for `binary`. */
  readonly text: string;
}

export const MAX_DEPTH = 64;

const JSON_LITERAL = /^(?:true|false|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?)$/;

export function isContainer(datum: Datum): datum is Datum[] | Map<string, Datum> {
  return Array.isArray(datum) || datum instanceof Map;
}

/** Text as it is, and anything else as JSON. */
export function textOf(datum: Datum): string {
  if (typeof datum === 'string') return datum;
  return datum === null || isContainer(datum) ? toJson(datum) : datum.text;
}

export function toJson(datum: Datum): string {
  if (datum === null || typeof datum === 'string') return JSON.stringify(datum);
  if (Array.isArray(datum)) return `[${datum.map(toJson).join(',')}]`;
  if (datum instanceof Map) {
    return `{${[...datum].map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(',')}}`;
  }
  const { form, text } = datum;
  // JSON has no spelling for binary, NaN, Infinity or a date.
  const isSpelt = form === 'unquoted' ? JSON_LITERAL.test(text) : form !== 'binary' && !/^-?[NI]/.test(text);
  return isSpelt ? text : JSON.stringify(text);
}
