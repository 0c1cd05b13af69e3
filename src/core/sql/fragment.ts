import type { Place } from '../errors.ts';

/** A piece of a user's file, before macros are expanded. Plain data, so state can store it. */
export interface SqlTemplate {
  readonly text: string;
  /** Where `text` starts. */
  readonly place: Required<Place>;
}

/** SQL ready for Trino that remembers which parts came from a user's file. */
export interface Sql {
  readonly text: string;
  /** In order, and not overlapping. */
  readonly origins: readonly Origin[];
}

export interface Origin {
  readonly start: number;
  readonly end: number;
  readonly place: Place;
}

/** Joins SQL and keeps its origins. Strings go in as they are: quote names and values first. */
export function sql(literals: TemplateStringsArray, ...parts: readonly (Sql | string)[]): Sql {
  return joinSql(literals.flatMap((literal, index) => [literal, parts[index] ?? '']));
}

export function joinSql(parts: readonly (Sql | string)[], separator: string = ''): Sql {
  let text = '';
  const origins: Origin[] = [];
  for (const [index, part] of parts.entries()) {
    if (index > 0) text += separator;
    const shift = text.length;
    text += typeof part === 'string' ? part : part.text;
    if (typeof part === 'string') continue;
    for (const { start, end, place } of part.origins) {
      origins.push({ start: start + shift, end: end + shift, place });
    }
  }
  return { text, origins };
}

/** The place in the user's file behind a position that Trino reports. Trino counts code points. */
export function placeAt({ text, origins }: Sql, line: number, column: number): Place | undefined {
  const lines = text.split('\n');
  const lineStart = lines.slice(0, line - 1).reduce((length, { length: more }) => length + more + 1, 0);
  const offset = lineStart + [...(lines[line - 1] ?? '')].slice(0, column - 1).join('').length;
  return origins.find(({ start, end }) => start <= offset && offset < end)?.place;
}
