import { addAbortSignal, PassThrough } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { writeGeneratedFiles } from '../../src/cluster/generated-files.ts';
import { areLookupsHeld, withLookupsHeld } from '../../src/cluster/held-lookups.ts';
import { stackFiles } from '../../src/stack/stack-files.ts';
import { describedStack, dockerOn } from '../support/described-stack.ts';
import { scratchProject } from '../support/scratch-project.ts';

/** Holds the lookups of two workers whose logs the test writes, and whose wait it ends. */
async function hold() {
  const { root } = scratchProject({ 'config.yaml': '', 'ldk.yaml': 'trino: { workers: 2 }' });
  const { stack } = await describedStack(root, dockerOn());
  const generate = () => writeGeneratedFiles(root, stack.projectId, stackFiles(stack, []));
  await generate();
  const logs = { 'worker-1': new PassThrough(), 'worker-2': new PassThrough() };
  const runtime = { followLog: async (node, signal) => addAbortSignal(signal, logs[node]) };
  const wait = {};
  const waiting = new Promise((resolve, reject) => Object.assign(wait, { resolve, reject }));
  const done = withLookupsHeld({ root, stack, runtime }, () => waiting);
  const isHeld = () => areLookupsHeld(root);
  await expect.poll(isHeld).toBe(true);
  return { logs, wait, done, isHeld, generate };
}

test('lookups are held until the last worker has started, even if its line comes in two parts', async () => {
  const { logs, wait, done, isHeld } = await hold();
  logs['worker-1'].write('== SERVER STARTED ==\n');
  logs['worker-2'].write('== SERVER STA');
  await sleep(50);
  expect(await isHeld()).toBe(true);
  logs['worker-2'].write('RTED ==\n');
  await expect.poll(isHeld).toBe(false);
  wait.resolve();
  await done;
});

test('a start that fails or is interrupted lets them go', async () => {
  const { wait, done, isHeld } = await hold();
  wait.reject(new Error('worker-1 died'));
  await expect(done).rejects.toThrow('worker-1 died');
  expect(await isHeld()).toBe(false);
});

test('so does the next up, after one that was killed', async () => {
  const { wait, done, isHeld, generate } = await hold();
  await generate();
  expect(await isHeld()).toBe(false);
  wait.resolve();
  await done;
});
