import type { Context } from 'hono';
import { MEBIBYTE } from '../bounded-trino.ts';
import { Refusal } from '../refusal.ts';

const MAX_BYTES = MEBIBYTE;
/** A client that is cut off while it sends never sees why, so this much of an excess is read and dropped. */
const TOLERATED_BYTES = 32 * MEBIBYTE;

/** The only way in which a route reads a request's body. */
export async function readBody(c: Context): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of c.req.raw.body?.values({ preventCancel: true }) ?? []) {
      bytes += chunk.length;
      if (bytes <= MAX_BYTES) chunks.push(chunk);
      if (bytes > TOLERATED_BYTES) break;
    }
  } catch {
    throw new Refusal('BAD_REQUEST', 'The request was cut short.', 'Send it again.');
  }
  if (bytes <= MAX_BYTES) return Buffer.concat(chunks);
  c.header('Connection', 'close');
  throw new Refusal(
    'REQUEST_TOO_LARGE',
    `The request is larger than ${MAX_BYTES / MEBIBYTE} MiB.`,
    'Send a shorter query. A long list of values belongs in a seed.',
  );
}
