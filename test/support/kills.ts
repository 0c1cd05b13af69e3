import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import fc from 'fast-check';
import { expect } from 'vitest';
import { LDK, PACKAGE_ROOT } from './project-folder.ts';
import { scratchProject } from './scratch-project.ts';

/** How many kills the crash tests share between them. Each makes at least two. */
export const KILLS = Number(process.env.LDK_CRASH_KILLS ?? 0);
const SEED = Number(process.env.LDK_CRASH_SEED ?? 2026);
/** A command that is killed again and again is also killed while it recovers. */
const MOST_IN_A_ROW = 10;
const ROUND_TIMEOUT_MS = 180_000;

/** Runs a command that dies at that step, if it has as many. One that is not killed must succeed. */
export async function runKilled(root: string, args: string[], { step = 0, delayMs = 0 } = {}) {
  const killer = join(PACKAGE_ROOT, 'test/support/kill-at-step.mjs');
  const counter = join(scratchProject().root, 'steps');
  const { signal, exitCode, stderr } = await execa(process.execPath, ['--import', killer, LDK, ...args], {
    cwd: root,
    env: { KILL_AT_STEP: String(step), KILL_DELAY_MS: String(delayMs), STEP_COUNT_FILE: counter },
    stdin: 'ignore',
    reject: false,
  });
  if (signal === 'SIGKILL') return { killed: true, steps: step };
  expect(exitCode, `ldk ${args.join(' ')}\n${stderr}`).toBe(0);
  return { killed: false, steps: Number(readFileSync(counter, 'utf8')) };
}

interface KillOptions {
  /** How many an undisturbed run takes. */
  steps: number;
  /** Lets a kill land between two steps, such as inside a write of the state. */
  longestDelayMs?: number;
  afterKill?: () => Promise<void>;
}

/** Kills the command at seeded points, starting it anew each time, and then lets it finish. */
export type KillAndFinish = (root: string, args: string[], options: KillOptions) => Promise<void>;

/** The options and the body of a test that repeats `round` until it has made its share of the kills. */
export function killRounds(
  share: number,
  round: (killAndFinish: KillAndFinish, index: number) => Promise<void>,
) {
  const wanted = Math.max(2, Math.ceil(KILLS * share));
  const body = async ({ task }) => {
    const fractions = fc.sample(fc.noBias(fc.integer({ min: 0, max: 9999 })), {
      seed: SEED,
      numRuns: wanted * 40,
    });
    const random = (bound: number) => Math.floor((fractions.pop() * bound) / 10_000);
    let kills = 0;
    const killAndFinish: KillAndFinish = async (root, args, { steps, longestDelayMs = 0, afterKill }) => {
      // Each repeat has less left to do, so later kills come sooner.
      for (let tries = 1; tries <= MOST_IN_A_ROW && kills < wanted; tries += 1) {
        const point = {
          step: 1 + random(steps / Math.sqrt(tries)),
          delayMs: random(2) * random(longestDelayMs),
        };
        if (!(await runKilled(root, args, point)).killed) return;
        kills += 1;
        await afterKill?.();
      }
      await runKilled(root, args);
    };
    for (let index = 0; kills < wanted; index += 1) {
      expect(index, 'rounds, of which too few had a kill').toBeLessThan(wanted * 5);
      await round(killAndFinish, index);
    }
    if (KILLS > 0) console.log(`${kills} kills: ${task.name}`);
  };
  return [{ timeout: wanted * ROUND_TIMEOUT_MS }, body] as const;
}

/** All that `read` gave or threw while `work` ran. */
export async function readDuring(read: () => Promise<unknown>, work: () => Promise<unknown>) {
  const seen = [];
  let reading = true;
  const reader = (async () => {
    for (; reading; await sleep(250)) seen.push(await read().catch((error) => error));
  })();
  await work().finally(() => {
    reading = false;
  });
  await reader;
  return seen;
}
