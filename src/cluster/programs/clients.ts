import { mkdir, rename, writeFile } from 'node:fs/promises';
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
      await run('mvn', ['--strict-checksums', ...copy], download, { describe: describeBytes });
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

/** Of the clients, only Maven counts bytes without a terminal. */
function describeBytes(output: string): string | undefined {
  const count = /[\d.]+\/[\d.]+ MB/.exec(output)?.[0];
  return count && `downloading ${count} with mvn`;
}

/** Maven asks for one file at a time in each project, so several projects share the work. */
const MAVEN_THREADS = 6;

/** Fetches exactly these JARs into `scratch`, and nothing that they depend on. The names are by their coordinates. */
export async function jarsFromMaven(
  names: ReadonlyMap<string, string>,
  download: Omit<Download, 'home'>,
): Promise<void> {
  const items = [...names].map(([coordinates, name]) => {
    const [groupId, artifactId, version, classifier] = coordinates.split(':');
    return xml({ artifactItem: xml({ groupId, artifactId, version, classifier, destFileName: name }) });
  });
  const parts = items.slice(0, MAVEN_THREADS).map((_, index) => `part-${index}`);
  for (const [index, part] of parts.entries()) {
    const artifactItems = items.filter((_, each) => each % parts.length === index).join('');
    // The first is the project that lists the others.
    const others = index === 0 ? parts.slice(1) : [];
    await mkdir(join(download.scratch, part), { recursive: true });
    await writeFile(join(download.scratch, part, 'pom.xml'), copyingPom(part, artifactItems, others));
  }
  const options = [
    '--strict-checksums',
    '--batch-mode',
    '--no-transfer-progress',
    `--threads=${parts.length}`,
  ];
  let begun = 0;
  await run('mvn', [...options, '--file=part-0/pom.xml', 'validate'], download, {
    describe(output) {
      begun += output.split('Configured Artifact').length - 1;
      return `downloading JAR ${begun}/${items.length} with mvn`;
    },
  });
}

function copyingPom(artifactId: string, artifactItems: string, others: readonly string[]): string {
  const configuration = xml({ outputDirectory: '..', artifactItems });
  const execution = xml({ phase: 'validate', goals: xml({ goal: 'copy' }), configuration });
  const plugin = xml({ artifactId: 'maven-dependency-plugin', executions: xml({ execution }) });
  return xml({
    project: xml({
      modelVersion: '4.0.0',
      groupId: 'ldk',
      artifactId,
      version: '0',
      packaging: 'pom',
      modules: others.map((other) => xml({ module: `../${other}` })).join(''),
      build: xml({ plugins: xml({ plugin }) }),
    }),
  });
}

/** The contents are ldk's own, and need no escaping. */
function xml(elements: Readonly<Record<string, string | undefined>>): string {
  return Object.entries(elements)
    .map(([name, content]) => (content ? `<${name}>${content}</${name}>` : ''))
    .join('');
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
      const env = { CONDA_SUBDIR: 'linux-64' };
      await run(client, condaCreate(prefix, '--no-deps', spec), download, { env });
      await rename(join(prefix, folder), download.home);
    },
  }));
}

function condaCreate(prefix: string, ...what: string[]): string[] {
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  return ['create', '--yes', '--quiet', '--prefix', prefix, ...channel, ...what];
}

interface RunOptions {
  readonly env?: Record<string, string>;
  /** The progress that a piece of the client's output tells of. */
  readonly describe?: (output: string) => string | undefined;
}

async function run(
  client: string,
  args: string[],
  { scratch, step, signal }: Omit<Download, 'home'>,
  { env = {}, describe }: RunOptions = {},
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
  child.stdout.on('data', (chunk) => {
    const progress = describe?.(String(chunk));
    if (progress) step.update(progress);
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
