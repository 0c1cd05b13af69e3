export type Mask = (text: string) => string;

export interface Secret {
  readonly text: string;
  /** What is shown in its place. */
  readonly standIn: string;
}

/** A shorter value is masked only as a whole word, or it would riddle the text. */
const DISTINCTIVE_LENGTH = 6;
/** Prose and SQL are full of these, so they are masked only where a value stands. */
const ORDINARY = /^(.|\d\d|a[nst]|b[ey]|do|i[fnst]|no|o[fnr]|to|up|all|and|end|for|not|off|set|the|was)$/i;
const SECRET_NAME =
  /passw|passphrase|secret|credential|[^a-z]pwd|(?<![a-z])(pass|pw|pin|(api)?key|token|salt|pepper)(?![a-z])/i;

export function maskSecrets(secrets: readonly Secret[]): Mask {
  const standIns = new Map(secrets.map(({ text, standIn }) => [text.toLowerCase(), standIn]));
  standIns.delete('');
  if (standIns.size === 0) return (text) => text;
  const values = secrets
    .map(({ text }) => text)
    .filter(Boolean)
    .sort((a, b) => b.length - a.length);
  const pattern = new RegExp(values.map(toPattern).join('|'), 'gi');
  return (text) => text.replace(pattern, (found) => standIns.get(found.toLowerCase()) ?? '***');
}

/** A switch or a small number is an ordinary setting, unless its variable's name says otherwise. */
export function mayBeSecret(variable: string, value: string): boolean {
  return isSecretName(variable) ? !/^(true|false|)$/i.test(value) : !isSwitchOrCount(value);
}

export function isSwitchOrCount(value: string): boolean {
  return /^(true|false|\d{0,3})$/i.test(value);
}

export function isSecretName(variable: string): boolean {
  return SECRET_NAME.test(variable);
}

function toPattern(value: string): string {
  const escaped = escapeRegExp(value);
  if (value.length >= DISTINCTIVE_LENGTH) return escaped;
  // Not as a part of a longer word, nor of a time, an address or a decimal.
  const word = `(?<![a-z0-9](?<!%[0-9a-f]{2})|\\d[.:-](?=\\d))${escaped}(?![a-z0-9]|(?<=\\d)[.:-]\\d)`;
  if (!ORDINARY.test(value)) return word;
  return `(?<=['"])${escaped}(?=['"])|(?<=:)${escaped}(?=@)|(?<== ?|(?:password|secret|token|value):? )${word}|^${escaped}$`;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
