import type { Place } from '../../core/errors.ts';
import type { Located, Property } from './types.ts';

const ESCAPES: Readonly<Record<string, string>> = { t: '\t', n: '\n', r: '\r', f: '\f' };

/** Each line of a text that starts at `start`. Only a block, which starts in column 1, has lines of its own. */
export function placedLines(text: string, start: Place): Located<string>[] {
  const { file, line = 1, column = 1 } = start;
  return text
    .split('\n')
    .map((value, index) => ({ value, place: { file, line: column === 1 ? line + index : line } }));
}

/** One option a line, as Trino's launcher reads jvm.config. */
export function jvmOptions(lines: readonly Located<string>[]): Located<string>[] {
  return lines
    .map(({ value, place }) => ({ value: value.trim(), place }))
    .filter(({ value }) => value !== '' && !value.startsWith('#'));
}

/** As Java reads a properties file: `=`, `:` or a space ends the key, and a last backslash joins two lines. */
export function parseProperties(lines: readonly Located<string>[]): Property[] {
  return joinContinued(lines).map(({ value: line, place }) => {
    const [, key = '', value = ''] = /^((?:\\.|[^\\=:\s])*)\s*[=:]?\s*(.*)$/s.exec(line) ?? [];
    return { key: unescaped(key), value: unescaped(value).trim(), place };
  });
}

/** The one that takes effect: the last. */
export function findProperty(
  block: Located<readonly Property[]> | undefined,
  key: string,
): Property | undefined {
  return block?.value.findLast((property) => property.key === key);
}

function joinContinued(lines: readonly Located<string>[]): Located<string>[] {
  const joined: Located<string>[] = [];
  let open: Located<string> | undefined;
  for (const line of lines) {
    const text = line.value.trimStart();
    if (!open && /^([#!]|$)/.test(text)) continue;
    const continues = text.replaceAll('\\\\', '').endsWith('\\');
    const value = (open?.value ?? '') + (continues ? text.slice(0, -1) : text);
    const whole = { value, place: open?.place ?? line.place };
    open = continues ? whole : undefined;
    if (!continues) joined.push(whole);
  }
  return open ? [...joined, open] : joined;
}

function unescaped(text: string): string {
  return text.replace(/\\(?:u([\da-fA-F]{4})|(.))/g, (_escape, code: string | undefined, letter: string) =>
    code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? letter),
  );
}
