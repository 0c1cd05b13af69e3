import { chmod, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { emptyInventory, HOLDING_PATH, holdingInventory, INVENTORY_FILE } from '../stack/discovery.ts';
import { COORDINATOR, type Stack, workersOf } from '../stack/stack.ts';
import { STARTED_LINE } from '../stack/versions.ts';
import { readIfPresent } from './own-files.ts';
import { GENERATED_DIR } from './record.ts';
import type { Runtime } from './runtime.ts';

/** Past this the others may join, so that the readiness gates can name the worker that has not. */
const LONGEST_HOLD_MS = 120_000;

interface NewCluster {
  readonly root: string;
  readonly stack: Stack;
  readonly runtime: Pick<Runtime, 'followLog'>;
}

/** Runs `wait` while the coordinator's lookups fail, which ends when the last worker has announced itself. */
export async function withLookupsHeld(
  { root, stack, runtime }: NewCluster,
  wait: () => Promise<void>,
): Promise<void> {
  await writeInventory(root, holdingInventory(stack));
  const end = new AbortController();
  const limit = setTimeout(() => end.abort(), LONGEST_HOLD_MS);
  // Letting go too soon costs only time, so a log that cannot be read counts as a start.
  const released = Promise.allSettled(
    workersOf(stack).map((name) => untilStarted(runtime, name, end.signal)),
  ).then(() => writeInventory(root, emptyInventory(stack)));
  try {
    const ready = wait();
    // A failure to let go must end the wait too.
    await Promise.race([ready, released.then(() => ready)]);
  } finally {
    clearTimeout(limit);
    end.abort();
    await released;
  }
}

/** True during a start, and after one that was killed. No query would run. */
export async function areLookupsHeld(root: string): Promise<boolean> {
  return (await readIfPresent(inventoryPath(root)))?.includes(HOLDING_PATH) ?? false;
}

/** A worker says so once the coordinator has taken its announcement. */
async function untilStarted(
  runtime: NewCluster['runtime'],
  node: string,
  signal: AbortSignal,
): Promise<void> {
  let latest = '';
  for await (const bytes of await runtime.followLog(node, signal)) {
    latest = latest.slice(-STARTED_LINE.length) + bytes;
    if (latest.includes(STARTED_LINE)) return;
  }
}

/** Trino may be reading it, and in a container as another user. */
async function writeInventory(root: string, text: string): Promise<void> {
  const path = inventoryPath(root);
  await writeFile(`${path}.new`, text);
  await chmod(`${path}.new`, 0o644);
  await rename(`${path}.new`, path);
}

function inventoryPath(root: string): string {
  return join(root, GENERATED_DIR, COORDINATOR, 'etc', INVENTORY_FILE);
}
