import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { listIfPresent } from '../../core/own-files.ts';
import { userCacheDir } from '../../core/user-dirs.ts';
import type { Task } from '../runtime.ts';
import { fromConda } from './clients.ts';
import { howToInstall, pathFolders } from './machine.ts';
import { cachedHomes, findOrFetch, findProgram, type Program } from './program.ts';

const DEFAULT_MAJOR = '17';
export const POSTGRES_PACKAGE = { apt: 'postgresql', dnf: 'postgresql-server', brew: 'postgresql@17' };

/** Folders in which installers put a release, and what its entry is called. */
const RELEASE_FOLDERS: readonly (readonly [folder: string, entry: RegExp])[] = [
  ['/usr/lib/postgresql', /^\d/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d/],
];

/** Gives the folder of the server's programs: those of the release that wrote the data, else the machine's first. */
export function postgresProgram(dataMajor?: string): Program<string> {
  const major = dataMajor ?? DEFAULT_MAJOR;
  return {
    title: `PostgreSQL ${major}`,
    async find() {
      const bins = await findPostgresBins();
      return (
        bins.find((bin) => bin.endsWith(`${dataMajor}/bin`)) ??
        bins.find((bin) => !bin.startsWith(cacheFolder()))
      );
    },
    home: join(cacheFolder(), major),
    read: async (home) => [join(home, 'bin')].find(hasServer),
    downloadMb: 40,
    sources: fromConda(`postgresql=${major}`),
  };
}

/** Without a task, it only looks. */
export async function postgresBin(catalog: string, dataMajor?: string, task?: Task): Promise<string> {
  const program = postgresProgram(dataMajor);
  const { found, failures } = task
    ? await findOrFetch(program, task)
    : { found: await findProgram(program), failures: [] };
  if (found) return found;
  throw new UserError(`The catalog ${catalog} needs PostgreSQL, and its server is not installed.`, {
    code: 'program-missing',
    details: failures,
    fix: `${howToInstall(POSTGRES_PACKAGE)}, or give ${catalog} a host in ldk.yaml.`,
  });
}

/** Every PostgreSQL in sight, in order of preference: the PATH, the usual folders from the newest, ldk's cache. */
export async function findPostgresBins(): Promise<string[]> {
  const installed = await Promise.all(
    RELEASE_FOLDERS.map(async ([folder, entry]) =>
      (await listIfPresent(folder))
        .filter((name) => entry.test(name))
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .map((name) => join(folder, name)),
    ),
  );
  const homes = [...installed.flat(), ...(await cachedHomes(cacheFolder()))];
  return [...pathFolders(), ...homes.map((home) => join(home, 'bin'))].filter(hasServer);
}

function hasServer(bin: string): boolean {
  return ['initdb', 'postgres'].every((program) => existsSync(join(bin, program)));
}

/** PostgreSQL refuses to run as root, and no other user can enter root's home. */
function cacheFolder(): string {
  return join(process.getuid?.() === 0 ? '/var/cache/ldk' : userCacheDir(), 'postgres');
}
