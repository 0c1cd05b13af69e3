import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { ExecaError, execa } from 'execa';
import { extract } from 'tar';
import { listIfPresent } from '../../core/own-files.ts';
import type { Step } from '../../core/progress.ts';
import type { Task } from '../runtime.ts';

const DEADLINE_MS = 60 * 60_000;

interface Download {
  readonly version: number;
  /** Empty, and on the same disk as the cache. */
  readonly scratch: string;
  readonly step: Step;
  readonly signal: AbortSignal;
}

/** Each fetches a release with the user's own mirrors and proxies, and returns the folder that holds it. */
const SOURCES: Readonly<Record<string, (download: Download) => Promise<string>>> = {
  mvn: withMaven,
  micromamba: (download) => withConda('micromamba', download),
  conda: (download) => withConda('conda', download),
};

/** Puts a release in `home`, whole or not at all. Returns what each source said if none had it. */
export async function downloadRelease(
  version: number,
  home: string,
  { progress, signal }: Task,
): Promise<string[]> {
  const scratch = join(dirname(home), `.partial-${process.pid}`);
  await removeAbandoned(dirname(home));
  return progress.step(`Get Trino ${version}`, async (step) => {
    const failures: string[] = [];
    for (const [tool, fetchInto] of Object.entries(SOURCES)) {
      await mkdir(scratch, { recursive: true });
      try {
        step.update(`downloading about 800 MB with ${tool}`);
        await moveIntoCache(await fetchInto({ version, scratch, step, signal }), home);
        step.update(`kept in ${home}`);
        return [];
      } catch (error) {
        signal.throwIfAborted();
        failures.push(`${tool} ${describeFailure(error)}`);
      } finally {
        // An unpacking that has failed may still have writes under way.
        await rm(scratch, { recursive: true, force: true, maxRetries: 5 });
      }
    }
    step.update('not available');
    return failures;
  });
}

async function withMaven({ version, scratch, step, signal }: Download): Promise<string> {
  const artifact = `-Dartifact=io.trino:trino-server:${version}:tar.gz`;
  await run(
    'mvn',
    ['--batch-mode', '--quiet', 'dependency:copy', artifact, '-DoutputDirectory=.'],
    scratch,
    signal,
  );
  step.update('unpacking');
  await extract({
    file: join(scratch, `trino-server-${version}.tar.gz`),
    cwd: scratch,
    strict: true,
    preserveOwner: false,
  });
  return join(scratch, `trino-server-${version}`);
}

/** The package runs anywhere, but its Java dependency resolves only on some platforms, and is not needed. */
async function withConda(tool: string, { version, scratch, signal }: Download): Promise<string> {
  const prefix = join(scratch, 'env');
  const source = ['--override-channels', '--channel', 'conda-forge', '--no-deps', `trino-server=${version}`];
  await run(tool, ['create', '--yes', '--quiet', '--prefix', prefix, ...source], scratch, signal, {
    CONDA_SUBDIR: 'linux-64',
  });
  return join(prefix, 'opt', 'trino-server');
}

function run(
  tool: string,
  args: string[],
  cwd: string,
  signal: AbortSignal,
  env: Record<string, string> = {},
): Promise<unknown> {
  return execa(tool, args, {
    cwd,
    env,
    all: true,
    stdin: 'ignore',
    cancelSignal: signal,
    timeout: DEADLINE_MS,
  });
}

async function moveIntoCache(fetched: string, home: string): Promise<void> {
  // Another ldk may have finished first, and its nodes may be running from that copy.
  if ((await listIfPresent(join(home, 'lib'))).length > 0) return;
  await rm(home, { recursive: true, force: true });
  await rename(fetched, home);
}

/** Left by an ldk that was killed while downloading. */
async function removeAbandoned(cache: string): Promise<void> {
  for (const name of await listIfPresent(cache)) {
    const pid = /^\.partial-(\d+)$/.exec(name)?.[1];
    if (pid && !exists(Number(pid))) await rm(join(cache, name), { recursive: true, force: true });
  }
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function describeFailure(error: unknown): string {
  if (!(error instanceof ExecaError)) return `gave no usable release: ${(error as Error).message}`;
  if (error.code === 'ENOENT') return 'is not installed';
  const lines = stripVTControlCharacters(String(error.all)).split('\n');
  const cause = lines.find((line) => /error|not exist|not available/i.test(line)) ?? error.shortMessage;
  return `failed: ${cause.trim().slice(0, 400)}`;
}
