import { once } from 'node:events';
import { expect, test } from 'vitest';
import { diagnose } from '../../src/cluster/readiness/diagnosis.ts';
import { watchUntil } from '../../src/cluster/readiness/watch.ts';
import type { NodeState } from '../../src/cluster/runtime.ts';
import { silentProgress } from '../../src/core/progress.ts';

const worker: NodeState = { name: 'worker-1', running: true, instance: '1', handle: 'pid 1' };
const watchOf = (node: NodeState, log: string) => ({
  runtime: { nodes: async () => [node], log: async () => log },
  catalogs: [],
  secrets: { PASSWORD: 'hunter2' },
  progress: silentProgress,
  signal: new AbortController().signal,
});

test("a node's death ends an attempt that hangs", async () => {
  let cancelled = false;
  const hang = async (signal: AbortSignal) => {
    await once(signal, 'abort');
    cancelled = true;
    return 'passed' as const;
  };
  const watch = watchOf({ ...worker, running: false, exitCode: 137 }, 'login with hunter2\n');
  await expect(watchUntil(watch, hang)).rejects.toMatchObject({
    message: 'worker-1 died: it was killed.',
    details: ['login with ***'],
  });
  await expect.poll(() => cancelled).toBe(true);
});

test('at the deadline, the node that holds things up is named with its last lines', async () => {
  const watch = { ...watchOf(worker, 'cannot announce\n\tat Some.frame(Some.java:1)\n'), deadlineMs: 100 };
  await expect(
    watchUntil(watch, async () => ({ node: 'worker-1', reason: 'has not joined' })),
  ).rejects.toMatchObject({
    message: 'After 0.1 s, worker-1 has not joined.',
    details: ['cannot announce'],
  });
});

test.each([
  [
    "1) Error: Configuration property 'a.b' was not used\n",
    "Trino rejected its configuration: Configuration property 'a.b' was not used",
  ],
  ['Unrecognized option: --no-such\n', 'Java rejected the flag --no-such'],
  [
    'ERROR: Trino requires at least 4096 file descriptors (found 1024)\n',
    'it needs a limit of at least 4096 open files',
  ],
  ['#  SIGILL (0x4) at pc=0x0000ffff\n', 'its Java does not run on this processor'],
  [
    'Caused by: java.net.BindException: Address already in use\n',
    'another program took its port while it was starting',
  ],
  ['ERROR: could not exec java to determine jvm version\n', 'even `java -version` fails in its container'],
  ['', 'it ended with status 100'],
])('the log %j is explained', (log, cause) => {
  expect(diagnose({ ...worker, running: false, exitCode: 100 }, log, { catalogs: [] }).message).toBe(
    `worker-1 died: ${cause}.`,
  );
});
