import { delimiter } from 'node:path';
import { createInterface } from 'node:readline/promises';
import { execa } from 'execa';
import { howToInstall, onPath } from '../../../src/cluster/programs/machine.ts';
import { findOrFetch } from '../../../src/cluster/programs/program.ts';
import type { Task } from '../../../src/cluster/runtime.ts';
import type { Need } from './needs.ts';

export const IS_CI = process.env.CI === 'true';
export const IS_ROOT = process.getuid?.() === 0;

/** Meets each need from ldk's cache, or else with Debian's packages if that is allowed. Gives those left. */
export async function provide(needs: readonly Need[], task: Task) {
  for (const { fetchable } of await unmet(needs)) {
    const folder = fetchable && (await findOrFetch(fetchable, task)).found;
    if (folder) process.env.PATH = folder + delimiter + process.env.PATH;
  }
  let missing = await unmet(needs);
  const names = (manager) => missing.map(({ system }) => system[manager]).join(' ');
  const hasApt = Boolean(onPath('apt-get'));
  if (missing.length > 0 && hasApt && (await mayInstall(names('apt'), task.signal))) {
    await task.progress.step(`Install ${names('apt')}`, () => aptInstall(names('apt').split(' ')));
    missing = await unmet(needs);
  }
  const how = howToInstall({ apt: names('apt'), dnf: names('dnf'), brew: names('brew') });
  return {
    missing,
    advice: hasApt ? `${how}, or let the tests do so: LDK_TEST_INSTALL=1 npm test` : `${how}.`,
  };
}

async function unmet(needs: readonly Need[]) {
  const met = await Promise.all(needs.map((need) => need.isMet()));
  return needs.filter((_, index) => !met[index]);
}

async function mayInstall(packages: string, signal: AbortSignal) {
  if (process.env.LDK_TEST_INSTALL === '1' || (IS_CI && IS_ROOT)) return true;
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const question = `The tests need these packages: ${packages}. Install them with apt-get? [y/N] `;
  return /^y/i.test(await terminal.question(question, { signal }).finally(() => terminal.close()));
}

async function aptInstall(packages: string[]) {
  const [program, ...before] = [IS_ROOT ? '/usr/bin/env' : 'sudo', 'DEBIAN_FRONTEND=noninteractive'];
  const apt = (...args: string[]) =>
    execa(program, [...before, 'apt-get', '-qq', ...args], { stdin: 'ignore' });
  // A third party's source that is out of reach fails the update, though Debian's own lists have arrived.
  await apt('update').catch(() => {});
  await apt('install', '--no-install-recommends', ...packages);
}
