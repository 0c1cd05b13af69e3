import { hash } from 'node:crypto';

/** A stable hash of JSON data. The order of an object's keys does not matter. */
export function digest(value: unknown): string {
  return hash('sha256', JSON.stringify(value, sortKeys)).slice(0, 32);
}

/** Whether two values have the same digest. Most have their keys in the same order, and then need none. */
export function isSameData(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b) || digest(a) === digest(b);
}

function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
