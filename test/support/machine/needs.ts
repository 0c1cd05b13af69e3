import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { fromConda } from '../../../src/cluster/programs/clients.ts';
import { onPath, type SystemPackage } from '../../../src/cluster/programs/machine.ts';
import { POSTGRES_PACKAGE, postgresProgram } from '../../../src/cluster/programs/postgres.ts';
import { findProgram, type Program } from '../../../src/cluster/programs/program.ts';
import { userCacheDir } from '../../../src/core/user-dirs.ts';

/** A program that the tests run, beside Java and Trino. */
export interface Need {
  readonly name: string;
  isMet(): unknown;
  /** Gives a folder for the PATH. Preferred to `system`, since it changes nothing outside the cache. */
  readonly fetchable?: Program<string>;
  readonly system: SystemPackage;
}

export const NEEDS: readonly Need[] = [
  {
    name: 'PostgreSQL',
    isMet: async () => onPath('psql') && (await findProgram(postgresProgram())),
    fetchable: postgresProgram(),
    system: POSTGRES_PACKAGE,
  },
  {
    name: 'Python with venv',
    isMet: () => succeeds('python3', '-c', 'import ensurepip, venv'),
    fetchable: condaTool('python', '3.11', 50),
    system: { apt: 'python3-venv', dnf: 'python3', brew: 'python' },
  },
  { ...command('openssl'), fetchable: condaTool('openssl', '3', 5) },
  command('mariadb', { apt: 'mariadb-client' }),
  { ...command('chromium', { brew: 'google-chrome' }), isMet: findBrowser },
];

export const COMPOSE_PROGRAM = condaTool('docker-compose', '5', 10);

/** For an engine that the machine has. */
export const COMPOSE: Need = {
  ...command('docker-compose'),
  isMet: async () => onPath('docker-compose') || (await succeeds('docker', 'compose', 'version')),
  fetchable: COMPOSE_PROGRAM,
};

/** For an engine of the tests' own, and its images. Debian's Compose is version 1, which ldk supports too. */
export const ENGINE_NEEDS: readonly Need[] = [
  command('dockerd', { apt: 'docker.io', dnf: 'moby-engine' }),
  command('docker-compose'),
  command('curl'),
];

/** For the test on Podman, which runs as root in `test:all`. */
export const PODMAN_NEEDS: readonly Need[] = [
  command('podman'),
  command('iptables'),
  command('ip', { apt: 'iproute2', dnf: 'iproute' }),
  ...['netavark', 'aardvark-dns'].map((name) => ({
    ...command(name),
    isMet: () => ['lib', 'libexec'].some((folder) => existsSync(`/usr/${folder}/podman/${name}`)),
  })),
];

/** Without all but the last, Chromium calls home at every start. */
export const BROWSER_FLAGS = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--disable-gpu',
];

export function findBrowser() {
  const onMac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  return [...['chromium', 'chromium-browser', 'google-chrome'].map(onPath), onMac].find(
    (path) => path && existsSync(path),
  );
}

export async function succeeds(program: string, ...args: string[]) {
  return !(await execa(program, args, { reject: false })).failed;
}

function command(name: string, packages: Partial<SystemPackage> = {}): Need {
  return { name, isMet: () => onPath(name), system: { apt: name, dnf: name, brew: name, ...packages } };
}

export function condaTool(name: string, version: string, downloadMb: number): Program<string> {
  return {
    title: `${name} ${version}`,
    home: join(userCacheDir(), name, version),
    read: async (home) => (existsSync(join(home, 'bin', name)) ? join(home, 'bin') : undefined),
    downloadMb,
    sources: fromConda(`${name}=${version}`),
  };
}
