import { chmod, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { unlessMissing } from '../../core/own-files.ts';
import { GENERATED_DIR } from '../record.ts';
import { emptyInventory, holdingInventory, INVENTORY_FILE } from '../render/discovery.ts';
import { COORDINATOR, type Stack, workersOf } from '../render/stack.ts';
import { STARTED_LINE } from '../render/versions.ts';
import type { Runtime } from '../runtime.ts';

const INVENTORY = join(GENERATED_DIR, COORDINATOR, 'etc', INVENTORY_FILE);
/** Past this the others may join, so that the readiness gates can name the worker that has not. */
const LONGEST_HOLD_MS = 120_000;

interface NewCluster {
  readonly root: string;
  readonly stack: Stack;
  readonly runtime: Pick<Runtime, 'followLog' | 'stop'>;
  readonly signal: AbortSignal;
}

/** Runs `wait` while the coordinator's lookups fail, which ends when the last worker has started. */
export async function withLookupsHeld(
  cluster: NewCluster,
  wait: (signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const [end, stuck] = [new AbortController(), new AbortController()];
  const limit = setTimeout(() => end.abort(), LONGEST_HOLD_MS);
  const held = hold(cluster, end.signal).catch((error: unknown) => stuck.abort(error));
  try {
    await wait(AbortSignal.any([cluster.signal, stuck.signal]));
  } finally {
    clearTimeout(limit);
    end.abort();
    await held;
    if (stuck.signal.aborted) await giveUp(cluster, stuck.signal.reason);
  }
}

/** For the files that a killed `up` left, which a plain `docker compose up` would use. */
export async function releaseLookups(root: string, projectId: string): Promise<void> {
  await writeInventory(root, emptyInventory(projectId)).catch(unlessMissing);
}

async function hold({ root, stack, runtime }: NewCluster, signal: AbortSignal): Promise<void> {
  await writeInventory(root, holdingInventory(stack));
  // Letting go too soon costs only time, so a log that cannot be read counts as a start.
  await Promise.allSettled(workersOf(stack).map((name) => untilStarted(runtime, name, signal)));
  await writeInventory(root, emptyInventory(stack.projectId));
}

/** A worker announces itself just before it logs this, unless the coordinator has not even opened its port. */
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

/** Trino keeps the last inventory that it could read, so this coordinator would never find a worker. */
async function giveUp({ runtime }: NewCluster, cause: Error): Promise<never> {
  await runtime.stop();
  throw new UserError(`A generated file could not be written while the cluster started: ${cause.message}`, {
    code: 'file-unwritable',
    place: { file: INVENTORY },
    fix: `Run \`ldk up\` again, and leave the project's folder and ${GENERATED_DIR} in place until it ends.`,
    cause,
  });
}

/** Trino may be reading it, and in a container as another user. */
async function writeInventory(root: string, text: string): Promise<void> {
  const path = join(root, INVENTORY);
  await writeFile(`${path}.new`, text);
  await chmod(`${path}.new`, 0o644);
  await rename(`${path}.new`, path);
}
