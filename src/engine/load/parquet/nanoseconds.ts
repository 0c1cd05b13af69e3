import { randomUUID } from 'node:crypto';
import {
  asyncBufferFromFile,
  parquetMetadataAsync,
  parquetRead,
  parquetReadObjects,
  parquetSchema,
  type SchemaTree,
} from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { exactJson } from '../../../core/trino/value-text.ts';
import type { TextFile } from '../text.ts';

// DuckDB cuts two kinds of timestamp to microseconds as it reads them, and has no setting against that. pandas and
// Spark use those kinds for ordinary times too, so the values decide, and hyparquet reads them whole.

/** The first cell with a time that DuckDB would cut. Rows count from 1. */
export async function findNanoseconds({
  absolutePath,
  signal,
}: TextFile): Promise<{ row: number; column: string } | undefined> {
  const file = await asyncBufferFromFile(absolutePath);
  const metadata = await parquetMetadataAsync(file);
  // It stands for such a time at any depth, even as a map's key, and no text in the file holds it.
  const marker = randomUUID();
  let isMarked = false;
  const timestampFromNanoseconds = (nanos: bigint): string => {
    if (nanos % 1000n === 0n) return '';
    isMarked = true;
    return marker;
  };
  const reading = { file, metadata, compressors, parsers: { timestampFromNanoseconds } };
  for (const { element } of parquetSchema(metadata).children.filter(mayBeCut)) {
    let rowStart = 0;
    // One column of one row group at a time, to bound the memory.
    for (const group of metadata.row_groups) {
      signal?.throwIfAborted();
      const part = {
        ...reading,
        columns: [element.name],
        rowStart,
        rowEnd: rowStart + Number(group.num_rows),
      };
      await parquetRead(part);
      const rows = isMarked ? await parquetReadObjects(part) : [];
      const index = rows.findIndex((row) => exactJson(row).includes(marker));
      if (index >= 0) return { row: rowStart + index + 1, column: element.name };
      rowStart = part.rowEnd;
    }
  }
  return undefined;
}

function mayBeCut({ element: { type, logical_type: logical }, children }: SchemaTree): boolean {
  const isZonedNanos = logical?.type === 'TIMESTAMP' && logical.unit === 'NANOS' && logical.isAdjustedToUTC;
  return type === 'INT96' || isZonedNanos || children.some(mayBeCut);
}
