import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import { type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { type Column, tableKey } from '../../core/sql/names.ts';
import { toSql } from '../../core/sql/print.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import { readTextFile } from '../../project/files/text-file.ts';
import type { Fixture } from '../../project/fixtures.ts';
import { isPulled } from '../../project/pulled-fixtures.ts';

/** The columns that external_models.yaml declares for a table, if any. */
export type DeclaredColumns = (key: string) => readonly Column[] | undefined;

export interface PlannedFixture extends Fixture {
  readonly declared: readonly Column[] | undefined;
  /** For a `.sql` file. */
  readonly query: Sql | undefined;
  /** Changes with all that the table is made from: the file, its settings, its declared columns and the fixtures it reads. */
  readonly version: string;
}

/** Raise it when ldk comes to read the same file differently, so that loaded fixtures follow. */
const READER_VERSION = 1;
const QUERY_STARTS: ReadonlySet<string> = new Set(['SELECT', 'WITH', 'VALUES', 'TABLE', '(']);

/** In loading order: a query comes after the fixtures that it reads. */
export function planFixtures(
  root: string,
  fixtures: readonly Fixture[],
  columnsOf: DeclaredColumns | undefined,
): PlannedFixture[] {
  const byKey = new Map(fixtures.map((fixture) => [fixture.key, fixture]));
  const planned = new Map<string, PlannedFixture>();
  const plan = (fixture: Fixture, readers: readonly Fixture[]): PlannedFixture => {
    const known = planned.get(fixture.key);
    if (known) return known;
    if (readers.includes(fixture)) throw cycle(fixture, readers);
    const tokens = fixture.format === 'sql' ? readQuery(root, fixture) : undefined;
    const inputs = (tokens ? scanTables(tokens, fixture.name.catalog) : [])
      .flatMap(({ name }) => byKey.get(tableKey(name)) ?? [])
      .map((input) => plan(input, [...readers, fixture]).version);
    // The source's own columns know better than a declaration, which may be old or guessed.
    const columns = isPulled(root, fixture) ? undefined : columnsOf?.(fixture.key);
    const declared = columns?.length ? columns.map(({ name, type }) => ({ name, type })) : undefined;
    const settings = fixture.csv ? [fixture.csv] : [];
    const version = digest([READER_VERSION, fixture.format, fixture.digest, declared, inputs, ...settings]);
    const result = { ...fixture, declared, query: tokens && toSql(tokens), version };
    planned.set(fixture.key, result);
    return result;
  };
  for (const fixture of fixtures) plan(fixture, []);
  return [...planned.values()];
}

function readQuery(root: string, { path }: Fixture): Tokens {
  const place = { file: path, line: 1, column: 1 };
  const [query, another] = splitTokens(tokenize({ text: readTextFile(root, path), place }));
  const isQuery = QUERY_STARTS.has(query?.[0]?.key ?? '');
  if (query && isQuery && !another) return query;
  throw new UserError('A .sql fixture must be exactly one query.', {
    code: 'fixture',
    place: (isQuery ? another : query)?.[0]?.place ?? place,
    fix: "Write a SELECT that gives the table's rows. ldk creates the table.",
  });
}

function cycle(fixture: Fixture, readers: readonly Fixture[]): UserError {
  const keys = [...readers.slice(readers.indexOf(fixture)), fixture].map(({ key }) => key);
  return new UserError(`Fixtures read each other in a circle: ${keys.join(' → ')}.`, {
    code: 'fixture',
    place: { file: fixture.path },
    fix: 'Make one of them stand on its own.',
  });
}
