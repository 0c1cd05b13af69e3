import type { Comparison } from './comparison.ts';
import { LDK, withProject } from './project.ts';
import { measureServer } from './serve-load.ts';

const SETTINGS = 'runtime: native\ntrino: { workers: 0 }\ncatalogs: { tpch: { type: tpch } }\n';

/** `ldk serve` on one native node: what it adds to a query, and how it bears 20 clients during plans. */
export function compareServing(runs: number): Promise<Comparison[]> {
  return withProject({ 'ldk.yaml': SETTINGS }, async ({ root, env, start }) => {
    await start();
    const options = { cwd: root, env };
    // The server keeps 1,000 results, so its memory can be level only after that many.
    return measureServer({ ldk: LDK, options, warmUps: 1_100, pairs: 20 * runs, loadMs: 60_000 });
  });
}
