import { createHash, type Hash } from 'node:crypto';
import { digest } from '../../digest.ts';
import type { Column } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import { shapeOf } from '../../sql/types.ts';
import { castFromText } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import { canonicalText, unpack } from '../packed-column.ts';

/** Enough to tell a row from others, in a statement that stays small. */
const MOST_COMPARED_COLUMNS = 20;
const LONGEST_COMPARED_CELL = 1000;
const ANY_ROW = '(true)';

type Cells = readonly (string | null)[];

/** Watches a load's rows go by, and keeps what they can be recognised by. */
export class RowTrace {
  readonly #columns: readonly Column[];
  /** One for each column, so that it does not matter where batches end. */
  readonly #hashes: readonly Hash[];
  #rows = 0;
  #first: Cells | undefined;
  #last: Cells | undefined;

  constructor(columns: readonly Column[]) {
    this.#columns = columns;
    this.#hashes = columns.map(({ name }) => createHash('sha1').update(JSON.stringify(name)));
  }

  async *watch(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      for (const [index, column] of batch.columns.entries())
        this.#hashes[index]?.update(canonicalText(column));
      this.#rows += batch.rows;
      this.#first ??= rowAt(batch, 0);
      if (batch.isLast) this.#last = rowAt(batch, -1);
      yield batch;
    }
  }

  digest(): string {
    return digest([this.#rows, this.#hashes.map((hash) => hash.copy().digest('hex'))]);
  }

  rows(): number {
    return this.#rows;
  }

  /** Not if neither end has a cell that can be compared. */
  isRecognisable(): boolean {
    return this.endConditions().some((condition) => condition !== ANY_ROW);
  }

  /** A condition that finds the first row in a table, and one for the last. Connectors can push them down. */
  endConditions(): string[] {
    return [this.#first, this.#last].map((cells) => (cells ? sameRow(this.#columns, cells) : 'false'));
  }
}

function rowAt({ columns, rows }: Batch, index: number): Cells | undefined {
  return rows === 0 ? undefined : columns.map((column) => unpack(column).at(index) ?? null);
}

function sameRow(columns: readonly Column[], cells: Cells): string {
  const equalities = columns.flatMap(({ name, type }, index) => {
    const cell = cells[index];
    if (!cell || cell.length > LONGEST_COMPARED_CELL || !comparesExactly(type, cell)) return [];
    return `${quoteIdentifier(name)} = ${castFromText(quoteString(cell), type)}`;
  });
  return equalities.length > 0 ? `(${equalities.slice(0, MOST_COMPARED_COLUMNS).join(' AND ')})` : ANY_ROW;
}

/** NaN equals nothing, nor does a nested value that holds a NULL. A database may respell JSON, or widen a REAL. */
function comparesExactly(type: string, cell: string): boolean {
  return cell !== 'NaN' && type !== 'json' && type !== 'real' && shapeOf(type).members.length === 0;
}
