import { valueText } from '../../core/trino/value-text.ts';

/** In characters of JSON: about 12,000 tokens, which is within what clients take from one call. */
export const MAX_OUTPUT = 48_000;
const MAX_PAGE = 36_000;

interface Page<T> {
  readonly items: readonly T[];
  /** Absent on the last page. */
  readonly nextOffset?: number | undefined;
}

interface Window {
  readonly limit: number;
  readonly offset: number;
}

export function pageOf<T>(all: readonly T[], window: Window): Page<T> {
  return pageFrom(all.slice(window.offset), window);
}

/** As many of `rest`, which starts at the offset, as fit. It has at least one, so that paging always advances. */
export function pageFrom<T>(rest: readonly T[], { limit, offset }: Window): Page<T> {
  const items: T[] = [];
  let size = 0;
  for (const item of rest.slice(0, limit)) {
    size += toJson(item).length + 1;
    if (size > MAX_PAGE && items.length > 0) break;
    items.push(item);
  }
  return { items, nextOffset: items.length < rest.length ? offset + items.length : undefined };
}

/** JSON within `MAX_OUTPUT`. Where that takes cutting a long text or list, the place says how much is gone. */
export function boundedJson(value: object): string {
  let text = toJson(value);
  for (let most = MAX_OUTPUT; text.length > MAX_OUTPUT && most >= 1; most /= 2) {
    text = JSON.stringify(value, (_key, part) => cut(exact(part), Math.floor(most)));
  }
  return text;
}

function toJson(value: unknown): string {
  return JSON.stringify(value, (_key, part) => exact(part));
}

/** Most clients read JSON numbers as doubles, so an integer that a double would round travels as text. So does -0.0. */
function exact(value: unknown): unknown {
  if (Object.is(value, -0)) return valueText(-0);
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** Long enough for any number or time, so that none is ever cut. */
const UNCUT_LENGTH = 100;

function cut(value: unknown, most: number): unknown {
  if (typeof value === 'string') {
    const kept = Math.max(most, UNCUT_LENGTH);
    return value.length > kept
      ? `${value.slice(0, kept)}… (cut: ${value.length - kept} more characters)`
      : value;
  }
  if (typeof value !== 'object' || value === null) return value;
  const kept = Math.max(most, Array.isArray(value) ? 1 : UNCUT_LENGTH);
  const entries = Object.entries(value);
  if (entries.length <= kept) return value;
  const note = `(cut: ${entries.length - kept} more)`;
  return Array.isArray(value)
    ? [...value.slice(0, kept), `… ${note}`]
    : Object.fromEntries([...entries.slice(0, kept), ['…', note]]);
}
