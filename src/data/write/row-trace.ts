import { createHash } from 'node:crypto';
import type { Column } from '../../sql/names.ts';
import { quoteIdentifier, quoteString } from '../../sql/quote.ts';
import { shapeOf } from '../../sql/types.ts';
import { castFromText } from '../batch-sql.ts';
import type { Batch } from '../batches.ts';
import { unpack } from '../packed-column.ts';

/** Enough to tell a row from others, in a statement that stays small. */
const MOST_COMPARED_COLUMNS = 20;
const LONGEST_COMPARED_CELL = 1000;

type Cells = readonly (string | null)[];

/** Watches a load's rows go by, and keeps what they can be recognised by. */
export class RowTrace {
  readonly #columns: readonly Column[];
  readonly #hash = createHash('sha1');
  #first: Cells | undefined;
  #last: Cells | undefined;

  constructor(columns: readonly Column[]) {
    this.#columns = columns;
    this.#hash.update(JSON.stringify(columns.map(({ name }) => name)));
  }

  async *watch(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      for (const { text } of batch.columns) this.#hash.update(text).update('\n');
      this.#first ??= rowAt(batch, 0);
      if (batch.isLast) this.#last = rowAt(batch, -1);
      yield batch;
    }
  }

  digest(): string {
    return this.#hash.copy().digest('hex');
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
  return `(${equalities.slice(0, MOST_COMPARED_COLUMNS).join(' AND ') || 'true'})`;
}

/** NaN equals nothing, nor does a nested value that holds a NULL. A database may respell JSON, or widen a REAL. */
function comparesExactly(type: string, cell: string): boolean {
  return cell !== 'NaN' && type !== 'json' && type !== 'real' && shapeOf(type).members.length === 0;
}
