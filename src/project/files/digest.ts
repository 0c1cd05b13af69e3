import { createHash } from 'node:crypto';
import { closeSync, openSync, readSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Place } from '../../core/errors.ts';
import { fileSize } from './text-file.ts';

const CHUNK_BYTES = 2 ** 20;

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
