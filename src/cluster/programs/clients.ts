import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { ExecaError } from 'execa';
import type { Step } from '../../core/progress.ts';

export const DOWNLOAD_TIMEOUT_MS = 60 * 60_000;

/** A package, and the client that fetches it with the user's own mirrors and proxies, and checks its checksum. */
export interface Source {
  readonly client: string;
  fetch(download: Download): Promise<void>;
}

interface Download {
  /** Where the program goes. It does not exist yet. */
  readonly home: string;
  /** Empty, and on the same disk. */
  readonly scratch: string;
  readonly step: Step;
  readonly signal: AbortSignal;
}

export const CONDA_CLIENTS = ['micromamba', 'conda'];

/** A tarball that holds one folder, `artifact-version`. */
export function fromMaven(group: string, artifact: string, version: number | string): Source {
  const name = `${artifact}-${version}`;
  const copy = [
    'dependency:copy',
    `-Dartifact=${group}:${artifact}:${version}:tar.gz`,
    '-DoutputDirectory=.',
  ];
  return {
    client: 'mvn',
    async fetch(download) {
      const { home, scratch, step } = download;
      await run('mvn', ['--strict-checksums', ...copy], download);
      step.update('unpacking');
      const { extract } = await import('tar');
      await extract({
        file: join(scratch, `${name}.tar.gz`),
        cwd: scratch,
        strict: true,
        preserveOwner: false,
      });
      await rename(join(scratch, name), home);
    },
  };
}

/** An environment with a package, such as `openjdk=25`, and all that it depends on. */
export function fromConda(spec: string): Source[] {
  return CONDA_CLIENTS.map((client) => ({
    client,
    fetch: (download) => run(client, condaCreate(download.home, spec), download),
  }));
}

/** One folder of a package that runs anywhere, though its dependencies resolve only on some platforms. */
export function folderFromConda(spec: string, folder: string): Source[] {
  return CONDA_CLIENTS.map((client) => ({
    client,
    async fetch(download) {
      const prefix = join(download.scratch, 'env');
      await run(client, condaCreate(prefix, '--no-deps', spec), download, { CONDA_SUBDIR: 'linux-64' });
      await rename(join(prefix, folder), download.home);
    },
  }));
}

function condaCreate(prefix: string, ...what: string[]): string[] {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...what];
}

async function run(
  client: string,
  args: string[],
  { scratch, step, signal }: Download,
  env: Record<string, string> = {},
): Promise<void> {
  const { execa } = await import('execa');
  const child = execa(client, args, {
    cwd: scratch,
    env,
    all: true,
    stdin: 'ignore',
    cancelSignal: signal,
    timeout: DOWNLOAD_TIMEOUT_MS,
  });
  // Of the clients, only Maven counts bytes without a terminal.
  child.stdout.on('data', (chunk) => {
    const count = /[\d.]+\/[\d.]+ MB/.exec(String(chunk))?.[0];
    if (count) step.update(`downloading ${count} with ${client}`);
  });
  await child;
}

export function describeFailure(error: unknown): string {
  const { all, shortMessage, message } = error as ExecaError;
  if (!shortMessage) return `gave no usable release: ${message}`;
  const lines = stripVTControlCharacters(String(all)).split(/[\r\n]/);
  const cause = lines.find((line) => /error\b|not exist|not available/i.test(line)) ?? shortMessage;
  return `failed: ${cause.trim().slice(0, 400)}`;
}
