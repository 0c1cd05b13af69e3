import { spawn } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { awaitStart, endProcess, isRunning } from '../../src/cluster/native/processes.ts';

/** The mark reaches the command line only if the script puts it there. */
async function started(script) {
  const child = spawn('/bin/sh', ['-c', script], {
    env: { ...process.env, NODE: process.execPath, MARK: 'own-mark' },
  });
  onTestFinished(() => void child.kill());
  const target = { pid: child.pid as number, mark: 'own-mark' };
  await awaitStart(target);
  return target;
}

const IDLE = `exec "$NODE" -e 'setTimeout(() => {}, 60000)' "$MARK"`;

test('a process that is slow to show its command line does not pass for dead', async () => {
  expect(await isRunning(await started(`sleep 0.3; ${IDLE}`))).toBe(true);
});

test('a process that ends at once is not waited for', { timeout: 8000 }, async () => {
  expect(await isRunning(await started('exit 1'))).toBe(false);
});

test('a pid that another process has taken over is never signalled', async () => {
  const { pid } = await started(IDLE);
  await endProcess({ pid, mark: 'earlier-mark' }, 100);
  expect(await isRunning({ pid, mark: 'own-mark' })).toBe(true);
  await endProcess({ pid, mark: 'own-mark' }, 0);
  expect(await isRunning({ pid, mark: 'own-mark' })).toBe(false);
});
