import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Place } from '../../core/errors.ts';
import { type Cached, withProjectCache } from '../../core/project-cache.ts';
import { fileSize } from './text-file.ts';

const CHUNK_BYTES = 2 ** 20;
/** A second edit so soon after the first may leave the file's times as they were. */
const COARSEST_CLOCK_MS = 2_000;

/** Reads a large file only if it has been touched since the last call, so that a plan's time does not grow with it. */
export function cachedFileDigests<File extends { readonly path: string }>(
  root: string,
  files: readonly File[],
): (File & { readonly digest: string })[] {
  const digestOf = (path: string, cached: Cached<string>): string => {
    const compute = (): string => fileDigest(root, path);
    if (fileSize(root, path, { file: path }) < CHUNK_BYTES) return compute();
    const { ino, size, mtimeMs, ctimeMs } = statSync(resolve(root, path));
    const isSettled = Date.now() - ctimeMs > COARSEST_CLOCK_MS;
    return isSettled ? cached([path, ino, size, mtimeMs, ctimeMs], compute) : compute();
  };
  return withProjectCache('digests', root, (cached: Cached<string>) =>
    files.map((file) => ({ ...file, digest: digestOf(file.path, cached) })),
  );
}

/** Of the bytes of a file of any size. `namedAt` is where the user asked for it. */
export function fileDigest(root: string, file: string, namedAt: Place = { file }): string {
  const hash = createHash('sha256');
  const chunk = Buffer.alloc(Math.min(fileSize(root, file, namedAt), CHUNK_BYTES));
  const descriptor = openSync(resolve(root, file), 'r');
  try {
    for (let length = readSync(descriptor, chunk); length > 0; length = readSync(descriptor, chunk)) {
      hash.update(chunk.subarray(0, length));
    }
  } finally {
    closeSync(descriptor);
  }
  return hash.digest('hex').slice(0, 32);
}
