import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { listIfPresent } from '../../core/own-files.ts';

/** Folders in which installers put a release, what its entry is called, and so where its `bin` is. */
const RELEASE_FOLDERS: readonly (readonly [folder: string, entry: RegExp])[] = [
  ['/usr/lib/postgresql', /^\d/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d/],
];

/** The folder of PostgreSQL's programs: the release that wrote the server's data, else the PATH's, else the newest. */
export async function findPostgres({
  catalog,
  major,
}: {
  catalog: string;
  major?: string | undefined;
}): Promise<string> {
  const installed = await Promise.all(
    RELEASE_FOLDERS.map(async ([folder, entry]) =>
      (await listIfPresent(folder))
        .filter((name) => entry.test(name))
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .map((name) => join(folder, name, 'bin')),
    ),
  );
  const found = [...(process.env.PATH ?? '').split(delimiter), ...installed.flat()].filter((bin) =>
    ['initdb', 'postgres'].every((program) => existsSync(join(bin, program))),
  );
  const bin = found.find((path) => path.endsWith(`${major}/bin`)) ?? found[0];
  if (bin) return bin;
  throw new UserError(`The catalog ${catalog} needs PostgreSQL, and its server is not installed.`, {
    code: 'program-missing',
    fix: `Install it (apt install postgresql, or brew install postgresql@17), or give ${catalog} a host in ldk.yaml.`,
  });
}
