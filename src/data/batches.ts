import type { DataFile } from './data-file.ts';
import { encodeRows, roomForRows, selectFrom } from './encode-rows.ts';
import { openSource } from './open-source.ts';

export interface Batch {
  /** Gives the file's `columns`. It leaves 100,000 characters of Trino's limit for a statement around it. */
  readonly select: string;
  readonly rows: number;
}

/** The file's rows in order, in as few SELECTs as fit. A file with no rows gives one. */
export async function* selectBatches(file: DataFile): AsyncGenerator<Batch> {
  const room = roomForRows(file.fields);
  let pending: string[] = [];
  let length = 0;
  const batch = (): Batch => ({ select: selectFrom(file.fields, pending), rows: pending.length });
  const source = await openSource(file);
  try {
    for await (const rows of encodeRows(source, file.fields)) {
      for (const row of rows) {
        if (length + row.length >= room) {
          yield batch();
          [pending, length] = [[], 0];
        }
        pending.push(row);
        length += row.length + 1;
      }
    }
    yield batch();
  } finally {
    await source.close();
  }
}
