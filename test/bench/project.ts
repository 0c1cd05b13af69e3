import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { createTrino } from '../../src/core/trino/client.ts';
import type { Trino } from '../../src/core/trino/trino.ts';

export const LDK = resolve('dist/cli/main.js');
const PRINT_USAGE =
  'data:text/javascript,process.on("exit", () => console.error(JSON.stringify(process.resourceUsage())))';

export type Files = Readonly<Record<string, string>>;

export interface Timed {
  readonly seconds: number;
  readonly stdout: string;
  readonly stderr: string;
}

export interface Sample extends Timed {
  /** The command's peak resident memory. */
  readonly megabytes: number;
  readonly processorSeconds: number;
}

export interface BenchProject {
  readonly root: string;
  /** What its commands need in their environment. */
  readonly env: Readonly<Record<string, string>>;
  /** Runs the built command. A failure throws. */
  ldk(...args: string[]): Promise<Timed>;
  /** Starts the cluster alone, and gives a session on it. */
  start(): Promise<{ trino: Trino; port: number }>;
}

/** Gives `work` a new project with these files, and afterwards removes it with its cluster. */
export async function withProject<T>(files: Files, work: (project: BenchProject) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  const root = join(dir, 'project');
  const env = { XDG_DATA_HOME: join(dir, 'data') };
  const ldk = (...args: string[]): Promise<Timed> => time([process.execPath, LDK, ...args], root, env);
  const start = async (): ReturnType<BenchProject['start']> => {
    const { url, port } = JSON.parse((await ldk('up', '--no-models', '--json')).stdout).cluster;
    return { trino: createTrino({ url, user: 'trino' }), port };
  };
  await writeFiles(root, files);
  try {
    return await work({ root, env, ldk, start });
  } finally {
    await ldk('reset', '--yes');
    await rm(dir, { recursive: true });
  }
}

/** Runs the built command for its time and memory. */
export async function sampleLdk({ root, env }: BenchProject, ...args: string[]): Promise<Sample> {
  const timed = await time([process.execPath, '--import', PRINT_USAGE, LDK, ...args], root, env);
  const usage: NodeJS.ResourceUsage = JSON.parse(timed.stderr.split('\n').at(-1) ?? '');
  return {
    ...timed,
    megabytes: usage.maxRSS / 1000,
    processorSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
  };
}

/** Times a whole command. */
export async function time(
  [program = '', ...args]: readonly string[],
  cwd: string,
  env: BenchProject['env'] = {},
): Promise<Timed> {
  const { durationMs, stdout, stderr } = await execa(program, args, { cwd, env, stdin: 'ignore' });
  return { seconds: durationMs / 1000, stdout, stderr };
}

export async function writeFiles(dir: string, files: Files): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(dir, path)), { recursive: true });
    await writeFile(join(dir, path), text);
  }
}
