import { type Document, isAlias, isMap, isScalar, isSeq, parseAllDocuments } from 'yaml';
import type { Edit, Source } from './edits.ts';

/** A key or a value. What an alias repeats is listed again, under each path. */
export interface Scalar {
  readonly value: string;
  /** The keys and indexes that lead to it, and for a key itself too. */
  readonly path: readonly (string | number)[];
  /** The keys among those, in lower case and with `_` for a space. */
  readonly keys: readonly string[];
  readonly isKey: boolean;
  /** The value at another path of its document. */
  at(...path: readonly (string | number)[]): unknown;
  /** Edits to `value` as edits to the file. */
  place(edits: readonly ScalarEdit[]): Edit[];
}

export interface ScalarEdit extends Edit {
  /** Its text is YAML, and takes the place of the quotes too. */
  readonly isNode?: boolean;
}

export function scalarsOf({ text }: Source): Scalar[] {
  return parseAllDocuments(text, { merge: true }).flatMap((document) =>
    // A file with faults is not one that the project reads.
    document.errors.length > 0
      ? []
      : walk({ text, document, data: document.toJS() }, document.contents, [], false),
  );
}

interface Parsed {
  readonly text: string;
  readonly document: Document;
  readonly data: unknown;
}

function walk(parsed: Parsed, node: unknown, path: Scalar['path'], isKey: boolean): Scalar[] {
  if (isAlias(node)) return walk(parsed, node.resolve(parsed.document), path, isKey);
  if (isSeq(node)) return node.items.flatMap((item, index) => walk(parsed, item, [...path, index], false));
  if (isMap(node)) {
    return node.items.flatMap(({ key, value }) => {
      const name = isScalar(key) ? key.source : undefined;
      if (name === '<<' || name === undefined) return walk(parsed, value, path, false);
      return [...walk(parsed, key, [...path, name], true), ...walk(parsed, value, [...path, name], false)];
    });
  }
  if (!isScalar(node) || typeof node.value !== 'string' || !node.range) return [];
  const { value, type, range } = node;
  const start = type?.startsWith('BLOCK')
    ? parsed.text.indexOf('\n', range[0])
    : range[0] + (type === 'PLAIN' ? 0 : 1);
  return [
    {
      value,
      path,
      keys: path.flatMap((key) => (typeof key === 'string' ? key.toLowerCase().replaceAll(' ', '_') : [])),
      isKey,
      at: (...steps) => steps.reduce((inner, step) => Object(inner)[step], parsed.data),
      place(edits) {
        const offsets = edits.length > 0 ? offsetsOf(value, parsed.text, start) : [];
        return edits.map(({ start: from, end: to, text, isNode }) =>
          isNode
            ? { start: range[0], end: range[1], text }
            : { start: offsets[from] ?? 0, end: (offsets[to - 1] ?? 0) + 1, text },
        );
      },
    },
  ];
}

/** Where each character of a value is written. Quoting and folding only add characters and change white space. */
function offsetsOf(value: string, text: string, start: number): number[] {
  let next = start;
  return value.split('').map((character) => {
    if (/\s/.test(character)) return next;
    next = text.indexOf(character, next) + 1;
    return next - 1;
  });
}

const SQL_QUERIES = ['query', 'fail_query'];

export function isQuery({ keys, isKey }: Scalar): boolean {
  return !isKey && SQL_QUERIES.includes(keys.at(-1) ?? '');
}
