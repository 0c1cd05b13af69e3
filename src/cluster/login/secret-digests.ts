import { digest } from '../../core/digest.ts';

// A later command may lack the variables that the nodes started with, and must still mask what the nodes quote.

/** Enough to recognise a value in a text. */
export interface SecretDigest {
  readonly length: number;
  /** Of its character codes, which spares hashing at nearly every position. */
  readonly sum: number;
  readonly hash: string;
}

export function digestSecret(value: string, salt: string): SecretDigest {
  const sum = value.split('').reduce((total, character) => total + character.charCodeAt(0), 0);
  return { length: value.length, sum, hash: digest([salt, value]) };
}

/** The value, if `text` holds it. */
export function findSecret(
  text: string,
  { length, sum, hash }: SecretDigest,
  salt: string,
): string | undefined {
  let running = 0;
  for (let end = 1; end <= text.length; end++) {
    running += text.charCodeAt(end - 1) - (end > length ? text.charCodeAt(end - 1 - length) : 0);
    if (running !== sum) continue;
    const candidate = text.slice(Math.max(0, end - length), end);
    if (digest([salt, candidate]) === hash) return candidate;
  }
  return undefined;
}
