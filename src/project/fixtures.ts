import { UserError } from '../core/errors.ts';
import { type TableName, tableKey } from '../core/sql/names.ts';
import { didYouMean } from '../core/words.ts';
import { cachedFileDigests } from './files/digest.ts';
import { listFiles } from './files/list.ts';
import type { CsvSettings } from './models/model.ts';
import type { FixtureSetting } from './settings/fixtures.ts';

/** A file that stands in for a source table on the local cluster. */
export interface Fixture {
  /** `tableKey(name)`. */
  readonly key: string;
  readonly name: TableName;
  /** Relative to the project. */
  readonly path: string;
  readonly format: 'sql' | 'csv' | 'tsv' | 'parquet' | 'xlsx';
  /** Of the file's bytes. */
  readonly digest: string;
  /** From ldk.yaml. */
  readonly csv?: CsvSettings | undefined;
}

/** Laid out like `fixtures/`, with ldk's copies of the source tables in a DuckDB gateway's files. */
export const DATABASE_FIXTURES = '.state/fixtures';

const LAYOUT = /^(?:\.state\/)?fixtures\/([^/]+)\/([^/]+)\/([^/]+)\.(sql|csv|tsv|parquet|xlsx)$/;
const NAME = /^[a-z0-9_][a-z0-9_-]*$/;

/** What editors, office programs and file managers leave behind, and notes for people. */
const NOT_DATA =
  /\/__MACOSX\/|\/(?:~\$[^/]*|#[^/]*#|thumbs\.db|desktop\.ini|icon\r|readme(?:\.txt)?)$|(?:~|\.(?:md|bak|orig|tmp|sw[op])|:zone\.identifier)$/i;

/** The files under `fixtures/`, sorted by path, and then ldk's copies of the tables that have none. */
export function findFixtures(root: string, settings: readonly FixtureSetting[] = []): Fixture[] {
  const fixtures = new Map<string, Fixture>();
  const paths = fixturePaths(root).map((path) => ({ path, ...readPath(path) }));
  for (const { path, name, format, digest } of cachedFileDigests(root, paths)) {
    const key = tableKey(name);
    const twin = fixtures.get(key);
    if (twin && path.startsWith(DATABASE_FIXTURES)) continue;
    if (twin) {
      throw new UserError(`${twin.path} and ${path} both stand in for ${key}.`, {
        code: 'fixture',
        place: { file: path },
        fix: 'Keep one of them.',
      });
    }
    const csv = settings.find((each) => each.key === key)?.csv;
    fixtures.set(key, { key, name, path, format, digest, csv });
  }
  const stray = settings.find(({ key }) => (fixtures.get(key)?.format ?? 'sql') === 'sql');
  if (stray) {
    throw new UserError(`${stray.key} has no data file under fixtures/, so these settings have no use.`, {
      code: 'settings',
      place: stray.place,
      fix: `${fixtures.has(stray.key) ? '' : didYouMean(stray.key, fixtures.keys())}Name a fixture as catalog.schema.table, or remove the entry.`,
    });
  }
  return [...fixtures.values()];
}

/** The tables that have a fixture. It reads no file, and passes over one that is misnamed. */
export function fixtureKeys(root: string): Set<string> {
  return new Set(
    fixturePaths(root).map((path) => {
      const [, catalog = '', schema = '', table = ''] = LAYOUT.exec(path.toLowerCase()) ?? [];
      return tableKey({ catalog, schema, table });
    }),
  );
}

export function csvFixturePath({ catalog, schema, table }: TableName): string {
  return `fixtures/${catalog}/${schema}/${table}.csv`;
}

export function isFixtureName({ catalog, schema, table }: TableName): boolean {
  return [catalog, schema, table].every((part) => NAME.test(part));
}

function fixturePaths(root: string): string[] {
  return ['fixtures', DATABASE_FIXTURES]
    .flatMap((folder) => listFiles({ root, ignorePatterns: [] }, folder, ['']))
    .filter((path) => !NOT_DATA.test(path));
}

function readPath(path: string): Pick<Fixture, 'name' | 'format'> {
  const [, catalog, schema, table, format] = LAYOUT.exec(path.toLowerCase()) ?? [];
  if (!catalog || !schema || !table) {
    throw new UserError(`${path} is not a fixture.`, {
      code: 'fixture',
      place: { file: path },
      fix: 'Name it fixtures/<catalog>/<schema>/<table>.csv, .tsv, .xlsx, .parquet or .sql, or move it out of fixtures/.',
    });
  }
  const unusable = [catalog, schema, table].find((part) => !NAME.test(part));
  if (unusable) {
    throw new UserError(`"${unusable}" cannot be part of a fixture's name.`, {
      code: 'fixture',
      place: { file: path },
      fix: 'Use only the letters a to z, digits, _ and -. If the file is a stray copy, remove it.',
    });
  }
  return { name: { catalog, schema, table }, format: format as Fixture['format'] };
}
