import { createHash, type Hash } from 'node:crypto';
import { digest } from '../../../core/digest.ts';
import type { Column } from '../../../core/sql/names.ts';
import type { Batch } from '../batches.ts';
import { canonicalText, USUAL_MARKS } from '../packed-column.ts';

/** Digests a load's rows as they go by, so that a repeat of the load can be recognised. */
export class RowsDigest {
  /** One for each column, so that it does not matter where batches end. */
  readonly #hashes: readonly Hash[];
  #rows = 0;

  constructor(columns: readonly Column[]) {
    this.#hashes = columns.map(({ name }) => createHash('sha1').update(JSON.stringify(name)));
  }

  add({ columns, rows }: Batch): void {
    for (const [index, column] of columns.entries())
      this.#hashes[index]?.update(canonicalText(column)).update(USUAL_MARKS.separator);
    this.#rows += rows;
  }

  value(): string {
    return digest([this.#rows, this.#hashes.map((hash) => hash.copy().digest('hex'))]);
  }
}
