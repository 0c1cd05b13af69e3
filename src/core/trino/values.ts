import type { Column } from '../sql/names.ts';
import type { Page, PageColumn, TypeSignature } from './page.ts';
import type { Row, Value } from './trino.ts';

type Decoder = (json: unknown) => Value;

interface RowField {
  readonly fieldName?: { readonly name: string };
  readonly typeSignature: TypeSignature;
}

/** Results spell a type `decimal(9, 2)`, where DESCRIBE and information_schema say `decimal(9,2)`. */
export function decodeColumn({ name, type }: PageColumn): Column {
  return { name, type: type.replace(/\bdecimal\((\d+), /g, 'decimal($1,') };
}

export function decodeRows({ columns = [], data = [] }: Page): Row[] {
  const decoders = columns.map(({ typeSignature }) => decoderFor(typeSignature));
  return data.map((row) => decoders.map((decode, index) => decode(row[index])));
}

function decoderFor(type: TypeSignature): Decoder {
  const decode = presentValueDecoder(type);
  return (json) => (json === null ? null : decode(json));
}

function presentValueDecoder(type: TypeSignature): Decoder {
  const parts = type.arguments.map(({ value }) => value);
  switch (type.rawType) {
    case 'bigint':
      return (json) => BigInt(json as number | bigint);
    case 'array': {
      const decode = decoderFor(parts[0] as TypeSignature);
      return (json) => (json as unknown[]).map(decode);
    }
    case 'map': {
      const decode = decoderFor(parts[1] as TypeSignature);
      return (json) =>
        Object.fromEntries(Object.entries(json as object).map(([key, value]) => [key, decode(value)]));
    }
    case 'row':
      return rowDecoder(parts as RowField[]);
    default:
      return (json) => json as Value;
  }
}

/** A field with no name of its own, or with one already taken, is named by its position. */
function rowDecoder(fields: readonly RowField[]): Decoder {
  const names = fields.map(({ fieldName }) => fieldName?.name);
  const decoders = fields.map(({ typeSignature }, index) => {
    const name = names[index];
    return {
      key: name && names.indexOf(name) === index ? name : `field${index}`,
      decode: decoderFor(typeSignature),
    };
  });
  return (json) =>
    Object.fromEntries(decoders.map(({ key, decode }, index) => [key, decode((json as unknown[])[index])]));
}
