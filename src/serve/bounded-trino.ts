import type { Sql } from '../core/sql/fragment.ts';
import { wholeResult } from '../core/trino/client.ts';
import { QueryError } from '../core/trino/query-error.ts';
import type { Result, Trino, Value } from '../core/trino/trino.ts';
import { Refusal, refuseAs } from './refusal.ts';

export const MEBIBYTE = 2 ** 20;
const MAX_RESULT_BYTES = 64 * MEBIBYTE;
/** About what a value or a list costs in memory, apart from what is in it. */
const OVERHEAD_BYTES = 24;

/** A session that gives up, and cancels the statement, as soon as a result is too large to hold. */
export function boundedTrino(trino: Trino): Trino {
  const stream = async function* (statement: Sql | string): AsyncIterable<Result> {
    let bytes = 0;
    try {
      for await (const page of trino.stream(statement)) {
        bytes += weigh(page.rows);
        checkWeight(bytes);
        yield page;
      }
    } catch (error) {
      if (error instanceof QueryError || error instanceof Refusal) throw error;
      // No connection, or a node that has died: nothing that the client got wrong.
      refuseAs('CLUSTER_UNAVAILABLE')(error);
    }
  };
  return {
    query: (statement) => wholeResult(stream(statement)),
    stream,
    withSession: (settings) => boundedTrino(trino.withSession(settings)),
  };
}

/** Roughly how many bytes of memory `value` takes. */
export function weigh(value: Value): number {
  if (typeof value === 'string') return OVERHEAD_BYTES + value.length;
  if (value === null || typeof value !== 'object') return OVERHEAD_BYTES;
  const parts: readonly Value[] = Array.isArray(value) ? value : Object.entries(value).flat();
  return parts.reduce<number>((bytes, part) => bytes + weigh(part), OVERHEAD_BYTES);
}

export function checkWeight(bytes: number): void {
  if (bytes <= MAX_RESULT_BYTES) return;
  throw new Refusal(
    'RESULT_TOO_LARGE',
    `The result takes more than ${MAX_RESULT_BYTES / MEBIBYTE} MiB of memory.`,
    'Ask for fewer rows or columns. `ldk sql --format csv` streams a result of any size.',
  );
}
