import type { Column } from '../../core/sql/names.ts';
import { readBatches } from './batches.ts';
import { declaredFields, type Field, inferredFields } from './fields.ts';
import { withNotations } from './notation/with-notations.ts';
import { type FileLocation, openSource, settingsOf } from './open-source.ts';
import type { Source } from './source.ts';
import { type Staged, type Staging, withStagedRows } from './staging/stage-rows.ts';

interface DataFileRequest extends FileLocation {
  /** Declared columns. Without any, all of the file's are taken and their types inferred. */
  readonly columns?: readonly Column[] | undefined;
  /** Of the file's bytes. A file that has one is inspected only once. */
  readonly contentDigest?: string;
  readonly signal?: AbortSignal | undefined;
}

/** A seed or a fixture in which every cell is known to load unchanged. Plain data. */
export interface DataFile extends FileLocation {
  /** As Iceberg will store them. */
  readonly columns: readonly Column[];
  readonly fields: readonly Field[];
  /** About skipped rows, and columns that look like numbers or dates but had to stay text. */
  readonly warnings: readonly string[];
}

/** `up` checks a new file before the cluster starts, and needs the result again to load it. By path. */
const inspected = new Map<string, { readonly request: string; readonly file: DataFile }>();

/** Reads the whole file once, a chunk at a time. Needs no Trino. */
export async function inspectDataFile({ signal, ...wanted }: DataFileRequest): Promise<DataFile> {
  const request = JSON.stringify(wanted);
  const known = inspected.get(wanted.path);
  if (wanted.contentDigest && known?.request === request) return known.file;
  const file = await inspect(wanted, signal);
  inspected.set(wanted.path, { request, file });
  return file;
}

async function inspect(request: DataFileRequest, signal: AbortSignal | undefined): Promise<DataFile> {
  const { root, path, csv, columns: declared } = request;
  const settings = settingsOf(request);
  const source = await openSource(request, signal);
  try {
    const choice = declared?.length
      ? { fields: declaredFields(source, declared), warnings: [] }
      : await inferredFields(source, { settings });
    // An inferred type is one that every cell has been found to fit.
    const isChecked = !declared?.length && !source.columns.some(({ type }) => type);
    const fields = isChecked
      ? choice.fields
      : await withNotations(source, choice.fields, settings, checkCells);
    const columns = fields.map(({ name, type }) => ({ name, type }));
    return {
      root,
      path,
      csv,
      columns,
      fields,
      warnings: [...choice.warnings, ...(source.warnings?.() ?? [])],
    };
  } finally {
    await source.close?.();
  }
}

async function checkCells(source: Source, fields: readonly Field[]): Promise<readonly Field[]> {
  for await (const _ of readBatches(source, fields));
  return fields;
}

/** Stages the file's rows for the time of `use`. */
export async function withFileRows(
  file: DataFile,
  staging: Omit<Staging, 'source' | 'fields'> & Pick<DataFileRequest, 'signal'>,
  use: (staged: Staged) => Promise<void>,
): Promise<void> {
  const source = await openSource(file, staging.signal);
  try {
    await withStagedRows({ ...staging, source, fields: file.fields }, use);
  } finally {
    await source.close?.();
  }
}
