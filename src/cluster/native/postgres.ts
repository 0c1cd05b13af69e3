import { existsSync } from 'node:fs';
import { chmod, chown, mkdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { listIfPresent, readIfPresent } from '../../core/own-files.ts';
import { hideSecrets } from '../login/secrets.ts';
import { lastLines } from '../readiness/diagnosis.ts';
import { recordDir } from '../record.ts';
import { type PostgresServer, prepareScript, serverArguments } from '../render/postgres.ts';
import type { Secrets } from '../runtime.ts';
import type { Command } from './launch.ts';

/** Folders in which installers put a release, what its entry is called, and so where its `bin` is. */
const RELEASE_FOLDERS: readonly (readonly [folder: string, entry: RegExp])[] = [
  ['/usr/lib/postgresql', /^\d/],
  ['/usr', /^pgsql-/],
  ['/opt/homebrew/opt', /^postgresql/],
  ['/usr/local/opt', /^postgresql/],
  ['/Applications/Postgres.app/Contents/Versions', /^\d/],
];
/** PostgreSQL refuses to run as root, and no other user can enter root's home. */
const ROOTS_DATA = '/var/lib/ldk';

const isRoot = (): boolean => process.getuid?.() === 0;

/** Holds a folder for each of the project's servers. */
export function postgresDir(projectId: string): string {
  return isRoot() ? join(ROOTS_DATA, projectId) : join(recordDir(projectId), 'postgres');
}

/** The folder of PostgreSQL's programs: the release that wrote the server's data, else the PATH's, else the newest. */
export async function findPostgres(
  projectId: string,
  { catalog }: Pick<PostgresServer, 'catalog'>,
): Promise<string> {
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
  const major = (await readIfPresent(join(serverDir(projectId, catalog), 'data', 'PG_VERSION')))?.trim();
  const bin = found.find((path) => path.endsWith(`${major}/bin`)) ?? found[0];
  if (bin) return bin;
  throw new UserError(`The catalog ${catalog} needs PostgreSQL, and its server is not installed.`, {
    code: 'program-missing',
    fix: `Install it (apt install postgresql, or brew install postgresql@17), or give ${catalog} a host in ldk.yaml.`,
  });
}

/** Makes the server's data ready, and returns the command that runs it. */
export async function preparePostgres(
  projectId: string,
  server: PostgresServer,
  mark: string,
  secrets: Secrets,
): Promise<Command> {
  const { execa } = await import('execa');
  const command = await postgresCommand(projectId, server, mark);
  const { env, uid, gid } = command.options;
  const cwd = serverDir(projectId, server.catalog);
  await mkdir(cwd, { recursive: true, mode: 0o700 });
  if (uid !== undefined && gid !== undefined) {
    for (const dir of [ROOTS_DATA, postgresDir(projectId)]) await chmod(dir, 0o711);
    await chown(cwd, uid, gid);
  }
  const { failed, stderr } = await execa('/bin/sh', ['-c', prepareScript(server)], {
    cwd,
    uid,
    gid,
    env: { ...env, ...secrets },
    extendEnv: false,
    stdin: 'ignore',
    reject: false,
  });
  if (failed) {
    throw new UserError(`The PostgreSQL of the catalog ${server.catalog} could not be prepared.`, {
      code: 'node-failed',
      details: lastLines(hideSecrets(stderr, secrets)),
      fix: 'Mend what it reports. If another release wrote its data, install that one, or start afresh with `ldk reset`.',
    });
  }
  return command;
}

/** Runs a server whose data is ready. It holds no secret. */
export async function postgresCommand(
  projectId: string,
  server: Pick<PostgresServer, 'catalog' | 'port'>,
  mark: string,
): Promise<Command> {
  const bin = await findPostgres(projectId, server);
  const cwd = serverDir(projectId, server.catalog);
  const owner = isRoot() ? await unprivilegedUser() : undefined;
  const env = { PATH: [bin, '/usr/bin', '/bin'].join(delimiter), PGDATA: join(cwd, 'data'), LC_ALL: 'C' };
  const args = [...serverArguments('127.0.0.1', server.port), '-c', mark];
  return { program: join(bin, 'postgres'), args, options: { cwd, env, ...owner } };
}

function serverDir(projectId: string, catalog: string): string {
  return join(postgresDir(projectId), catalog);
}

export async function unprivilegedUser(): Promise<{ uid: number; gid: number }> {
  const { execa } = await import('execa');
  const name = (await execa('id', ['postgres'], { reject: false })).failed ? 'nobody' : 'postgres';
  const id = async (kind: string): Promise<number> => Number((await execa('id', [kind, name])).stdout);
  return { uid: await id('-u'), gid: await id('-g') };
}
