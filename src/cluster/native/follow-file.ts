import { open } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 200;

/** The bytes of a file as it grows, until its writer has ended. */
export async function* followFile(
  path: string,
  isBeingWritten: () => Promise<boolean>,
  signal: AbortSignal,
): AsyncGenerator<Buffer> {
  const file = await open(path);
  try {
    for (;;) {
      const mayGrow = await isBeingWritten();
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.alloc(65_536) });
      if (bytesRead > 0) yield buffer.subarray(0, bytesRead);
      else if (mayGrow) await sleep(POLL_MS, undefined, { signal });
      else return;
    }
  } finally {
    await file.close();
  }
}
