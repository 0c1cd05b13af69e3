import { type FileHandle, mkdir, open, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';
import { UserError } from '../errors.ts';
import type { Progress } from '../progress.ts';

export interface LockRequest {
  /** What a second command is told is running, such as `plan`. */
  readonly command: string;
  readonly signal: AbortSignal;
  readonly progress: Progress;
}

const WAIT_MS = 5_000;
const RETRY_MS = 50;

/** Runs `work` as the project's only changing command. The system frees the lock if the process dies. */
export async function withLock<T>(root: string, request: LockRequest, work: () => Promise<T>): Promise<T> {
  const path = join(root, '.state', 'ldk.lock');
  await mkdir(dirname(path), { recursive: true });
  const file = await open(path, 'a+');
  try {
    await acquire(file, path, request);
    await file.truncate();
    await file.write(`\`ldk ${request.command}\` (process ${process.pid})`);
    return await work();
  } finally {
    await file.close();
  }
}

async function acquire(file: FileHandle, path: string, { signal, progress }: LockRequest): Promise<void> {
  if (tryLock(file.fd)) return;
  const holder = async (): Promise<string> => (await readFile(path, 'utf8')) || 'another ldk command';
  progress.note(`Waiting for ${await holder()} to finish.`);
  const deadline = Date.now() + WAIT_MS;
  while (!tryLock(file.fd)) {
    if (Date.now() > deadline) {
      throw new UserError(`This project is in use by ${await holder()}.`, {
        fix: 'Let that command finish, or stop it, then run this one again.',
      });
    }
    await sleep(RETRY_MS, undefined, { signal });
  }
}
