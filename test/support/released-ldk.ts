import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

/** The commit of each release that began a stored format. What it wrote must open for ever. */
export const RELEASES = { '0.1.0': 'fa739ce' };

/** The command of that commit, built once from this repository's history with its own dependencies. */
export async function releasedLdk(commit: string): Promise<string> {
  const dir = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), `ldk-test-release-${commit}`);
  const complete = join(dir, 'complete');
  if (!existsSync(complete)) {
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir, { recursive: true });
    await execa('git', ['archive', commit], { buffer: false }).pipe('tar', ['-x', '-C', dir]);
    await execa('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund'], { cwd: dir });
    await execa('npm', ['run', 'build'], { cwd: dir });
    writeFileSync(complete, '');
  }
  return join(dir, 'dist', 'cli', 'main.js');
}
