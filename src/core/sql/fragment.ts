import type { Place } from '../errors.ts';

/** A piece of a user's file, before macros are expanded. Plain data, so state can store it. */
export interface SqlTemplate {
  readonly text: string;
  /** Where `text` starts. */
  readonly place: Required<Place>;
  /** Only if it is in another dialect or calls Python, so that SQLMesh must render it. */
  readonly foreign?: ForeignSql;
}

/** What is known of such SQL without rendering it. Its `@DEF`s and the macros that it calls count as a part of it. */
export interface ForeignSql {
  readonly dialect: string;
  /** Of its source without comments and layout, so that it does not depend on the version of SQLMesh. */
  readonly digest: string;
  /** Those that it may read: the project's by name, and the environment's as `$NAME`. */
  readonly variables: readonly string[];
  /** The parts of the moment that it names. */
  readonly reads: readonly ('stage' | 'window' | 'executionTime' | 'environment')[];
  /** Whether it calls Python. */
  readonly hasCode: boolean;
  /** Where Trino may give another value than its own engine. `line` is of the file, and 0 within a macro. */
  readonly changedValues?: readonly {
    readonly line: number;
    readonly effect: string;
    readonly safe: string;
  }[];
  /** All else that SQLMesh needs: the macros' source and the columns of the tables that it reads. */
  readonly context: { readonly role: 'query' | 'statement' | 'audit'; readonly [key: string]: unknown };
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
