import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import type { Comparison } from './comparison.ts';
import { measureServer } from './serve-load.ts';

const LDK = resolve('dist/cli/main.js');

/** `ldk serve` on one native node: what it adds to a query, and how it bears 20 clients during plans. */
export async function compareServing(runs: number): Promise<Comparison[]> {
  const dir = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  const options = { cwd: join(dir, 'project'), env: { XDG_DATA_HOME: join(dir, 'data') } };
  await mkdir(options.cwd);
  await writeFile(
    join(options.cwd, 'ldk.yaml'),
    'runtime: native\ntrino: { workers: 0 }\ncatalogs: { tpch: { type: tpch } }\n',
  );
  try {
    await execa(process.execPath, [LDK, 'up', '--no-models'], options);
    // The server keeps 1,000 results, so its memory can be level only after that many.
    return await measureServer({ ldk: LDK, options, warmUps: 1_100, pairs: 20 * runs, loadMs: 60_000 });
  } finally {
    await execa(process.execPath, [LDK, 'reset', '--yes'], options);
    await rm(dir, { recursive: true });
  }
}
