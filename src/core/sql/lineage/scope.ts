import type { Place } from '../../errors.ts';
import type { SyntaxNode } from '../syntax.ts';
import { type Field, memberOf, namedIn, type Relation, readAt, usesOf, type Value } from './fields.ts';
import { type Use, uncertain } from './uses.ts';

/** What one analysis shares. */
export interface Analysis {
  readonly table: (parts: readonly string[], place: Place) => Relation;
  /** Expressions and relations hold queries, which hold them in turn. */
  readonly query: (node: SyntaxNode, scope: Scope) => Relation;
  /** Collects what is read, whether or not it reaches the result. */
  readonly mentions: Use[];
  /** Select items that may give anything. */
  readonly opaque: ReadonlySet<SyntaxNode>;
  readonly observer?: Observer | undefined;
  /** Collects each WHERE, ON and USING. */
  readonly conditions?: Condition[] | undefined;
}

export type Condition =
  | { readonly node: SyntaxNode; readonly scope: Scope }
  | { readonly using: readonly (readonly [Value, Value])[] };

/** Is told, in the order of resolution, what each name and each CTE stands for. */
export interface Observer {
  /** The column is part `index` of the dotted name at `place`. Several `fields` mean that it could be any of them. */
  name(place: Place, index: number, fields: readonly Field[]): void;
  item(item: SyntaxNode): void;
  cte(name: string, fields: readonly Field[]): void;
}

/** The names that can be seen at one place in a query. */
export interface Scope {
  readonly analysis: Analysis;
  readonly outer: Scope | undefined;
  readonly fields: readonly Field[];
  readonly ctes: ReadonlyMap<string, Relation>;
  readonly windows: ReadonlyMap<string, Value>;
  /** The variables of a row pattern. */
  readonly labels: readonly string[];
}

/** The query is past a limit, or has a form that Trino refuses. */
export class Unresolvable extends Error {}

export function within(outer: Scope, fields: readonly Field[]): Scope {
  return { ...outer, outer, fields };
}

export function placeOf({ source, start }: SyntaxNode): Place {
  return source[start]?.place ?? { file: '' };
}

/** Reads the field, and notes that if it is the first reading of a table's column. */
export function mention({ analysis }: Scope, place: Place, field: Field): Field {
  const read = readAt(place, field);
  if (!field.place) for (const use of read.uses) analysis.mentions.push(use);
  return read;
}

/** The columns of the nearest relation that goes by that name. */
export function relationNamed(scope: Scope | undefined, parts: readonly string[]): Field[] {
  if (!scope) return [];
  const fields = scope.fields.filter((field) => isQualifiedBy(field, parts));
  return fields.length > 0 ? fields : relationNamed(scope.outer, parts);
}

/** What a dotted name stands for. */
export function resolveName(scope: Scope, written: readonly string[], place: Place): Value {
  const parts = written.length > 1 && scope.labels.includes(written[0] ?? '') ? written.slice(1) : written;
  const found = matches(scope, parts);
  const index = written.length - parts.length + (found[0]?.length ?? parts.length) - 1;
  scope.analysis.observer?.name(
    place,
    index,
    found.map(({ field }) => field),
  );
  const values = found.map(({ field, length }) =>
    parts.slice(length).reduce<Value>(memberOf, mention(scope, place, field)),
  );
  const [first] = values;
  const name = parts.join('.');
  if (!first) {
    const unknown = `No table here is known to have the column ${name}.`;
    return mention(scope, place, { uses: [{ kind: 'copy', place, unknown }] });
  }
  if (values.length === 1) return first;
  const sources = new Set(
    values.map(({ uses }) => uses.map((use) => [use.table, use.column, use.field]).join()),
  );
  const uses = usesOf(values);
  return {
    uses: sources.size === 1 ? uses : uncertain(`More than one table may have the column ${name}.`, uses),
  };
}

interface Match {
  readonly field: Field;
  /** How many parts of the name it takes up. The rest are fields of a ROW. */
  readonly length: number;
}

/**
 * As in Trino, the innermost scope wins, and in it the longest prefix that names a column. A table whose columns
 * are not known may have any name, so the search then goes on outwards for rivals.
 */
function matches(innermost: Scope, parts: readonly string[]): Match[] {
  const possible: Match[] = [];
  for (let scope: Scope | undefined = innermost; scope; scope = scope.outer) {
    for (let length = Math.min(parts.length, 4); length > 0; length--) {
      const [qualifier, name = ''] = [parts.slice(0, length - 1), parts[length - 1]];
      const fields = scope.fields.filter(
        (field) =>
          (field.isOpen ? !field.lacks?.includes(name) : field.name === name) &&
          isQualifiedBy(field, qualifier),
      );
      const named = fields.filter(({ isOpen }) => !isOpen);
      const found = (named.length > 0 ? named : fields.map((open) => namedIn(open, name))).map((field) => ({
        field,
        length,
      }));
      // A relation's name is not taken for a ROW column that some other table might have.
      if (length > 1 && found.length > 0) return found;
      possible.push(...found);
      if (named.length > 0) return possible;
    }
  }
  return possible;
}

function isQualifiedBy({ qualifier = [] }: Field, parts: readonly string[]): boolean {
  const offset = qualifier.length - parts.length;
  return offset >= 0 && parts.every((part, index) => qualifier[offset + index] === part);
}
