import type { Comparison } from './comparison.ts';
import { LDK, time } from './project.ts';

/** Each run is so short that it takes more of them to outweigh the noise. */
const REPEATS = 7;
/** Extra certificates slow every start of Node alike, which would flatter the ratio. */
const BARE = { NODE_EXTRA_CA_CERTS: '' };

export async function compareHelp(runs: number): Promise<Comparison[]> {
  const [ldk, baseline]: [number[], number[]] = [[], []];
  const milliseconds = async (...args: string[]): Promise<number> =>
    (await time([process.execPath, ...args], '.', BARE)).seconds * 1000;
  for (let run = 0; run < runs * REPEATS; run++) {
    baseline.push(await milliseconds('-e', '0'));
    ldk.push(await milliseconds(LDK, '--help'));
  }
  return [{ title: '`ldk --help`, against `node -e 0`', unit: 'ms', ldk, baseline, target: 3 }];
}
