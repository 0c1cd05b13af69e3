import { type Place, UserError } from '../../core/errors.ts';

export interface IniValue {
  readonly text: string;
  readonly place: Place;
}

export interface IniSection {
  readonly place: Place;
  /** By lower-case key, with those of `[DEFAULT]` under the section's own. */
  readonly values: ReadonlyMap<string, IniValue>;
}

const INHERITED = 'DEFAULT';

/** Sections by lower-case name, as Python's configparser reads them. No message quotes a line: it may hold a password. */
export function parseIni(text: string, file: string): Map<string, IniSection> {
  const sections = new Map<string, { place: Place; values: Map<string, IniValue> }>();
  let values: Map<string, IniValue> | undefined;
  let last: { key: string; indent: number; value: IniValue } | undefined;
  for (const [index, written] of text.split('\n').entries()) {
    const [line, indent, place] = [written.trim(), written.search(/\S/), { file, line: index + 1 }];
    if (line === '' || /^[#;]/.test(line)) continue;
    if (last && indent > last.indent) {
      last.value = { ...last.value, text: `${last.value.text}\n${line}`.trimStart() };
      values?.set(last.key, last.value);
      continue;
    }
    const header = /^\[([^\]]+)\]/.exec(line)?.[1]?.trim();
    if (header !== undefined) {
      const name = header === INHERITED ? header : header.toLowerCase();
      if (sections.has(name)) throw repeated(`The section [${header}]`, place);
      [values, last] = [new Map(), undefined];
      sections.set(name, { place, values });
      continue;
    }
    const split = line.search(/[=:]/);
    if (!values || split < 1) {
      throw new UserError(
        values ? 'This line has no key and value.' : 'This line is above every [section].',
        {
          code: 'connection-settings',
          place,
          fix: 'Write settings as key=value under a section such as [vdk], and start a comment with # or ;.',
        },
      );
    }
    const key = line.slice(0, split).trim().toLowerCase();
    if (values.has(key)) throw repeated(`The key ${key}`, place);
    last = { key, indent, value: { text: line.slice(split + 1).trim(), place } };
    values.set(key, last.value);
  }
  const inherited = sections.get(INHERITED)?.values ?? [];
  sections.delete(INHERITED);
  return new Map(
    [...sections].map(([name, { place, values }]) => [
      name,
      { place, values: new Map([...inherited, ...values]) },
    ]),
  );
}

/** A key's value, in which `%%` is a percent sign and `%(other)s` is another key's value. */
export function iniValue({ values }: IniSection, key: string): IniValue | undefined {
  const found = values.get(key);
  const expand = (text: string, mayRefer: boolean): string =>
    text.replace(/%%|%\(([^()%]+)\)s/g, (_match, other?: string) => {
      if (other === undefined) return '%';
      const referred = mayRefer ? values.get(other.toLowerCase()) : undefined;
      if (referred) return expand(referred.text, false);
      throw new UserError(`${key} has a %(…)s that names no key with a plain value.`, {
        code: 'connection-settings',
        place: found?.place,
        fix: 'Correct the name, or write a percent sign as %%.',
      });
    });
  return found && { ...found, text: expand(found.text, true) };
}

function repeated(what: string, place: Place): UserError {
  return new UserError(`${what} appears twice.`, {
    code: 'connection-settings',
    place,
    fix: 'Keep one of the two.',
  });
}
