import type { Column } from '../sql/names.ts';
import { icebergType } from '../sql/types.ts';
import { encodeRows } from './encode-rows.ts';
import { declaredFields, type Field, inferredFields } from './fields.ts';
import { type FileLocation, openSource } from './open-source.ts';

export interface DataFileRequest extends FileLocation {
  /** Declared columns. Without any, all of the file's are taken and their types inferred. */
  readonly columns?: readonly Column[] | undefined;
  /** Whether ISO dates and timestamps are inferred. Production leaves a seed's as text, so this is opt-in. */
  readonly inferDates?: boolean;
  readonly signal?: AbortSignal | undefined;
}

/** A file in which every cell is known to load unchanged. Plain data. */
export interface DataFile extends FileLocation {
  /** As Iceberg will store them. */
  readonly columns: readonly Column[];
  readonly rowCount: number;
  readonly fields: readonly Field[];
  /** About columns that look like numbers or dates, but had to stay text. */
  readonly warnings: readonly string[];
}

/** Reads the whole file, a chunk at a time. Needs no Trino. */
export async function inspectDataFile(request: DataFileRequest): Promise<DataFile> {
  const { root, path, csv, columns: declared, inferDates = false, signal } = request;
  const source = await openSource(request, signal);
  try {
    const { fields, warnings } = declared?.length
      ? declaredFields(source, declared)
      : await inferredFields(source, { dates: inferDates });
    let rowCount = 0;
    for await (const rows of encodeRows(source, fields)) rowCount += rows.length;
    const columns = fields.map(({ name, type }) => ({ name, type: icebergType(type) }));
    return { root, path, csv, columns, rowCount, fields, warnings };
  } finally {
    await source.close();
  }
}
