import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { asUserError, type Place, UserError } from '../../../core/errors.ts';
import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import type { Column } from '../../../core/sql/names.ts';
import { count } from '../../../core/words.ts';
import { fileDigest } from '../../../project/files/digest.ts';
import { readTextFile } from '../../../project/files/text-file.ts';
import type { CsvSettings } from '../../../project/models/model.ts';
import { readColumns } from '../../../project/yaml/columns.ts';
import { listedItems, parseYaml, type Yaml } from '../../../project/yaml/file.ts';
import { anyValue, flag, listOf, mapping, section, text, word } from '../../../project/yaml/schema.ts';
import type { Datum } from '../../load/cells/datum.ts';
import type { FileLocation } from '../../load/open-source.ts';
import { withScratchFolder } from '../../load/scratch-folder.ts';
import type { SourceRow } from '../../load/source.ts';
import { type DataRow, fromYaml } from './datum.ts';

/** An input or an expected output. */
export interface TestData {
  readonly place: Place;
  /** The rows, read for the columns whose names and types are known. */
  rowsFor(columns: readonly Column[]): readonly DataRow[];
  /** Gives the rows instead. */
  readonly query?: SqlTemplate | undefined;
  readonly columns: readonly Column[];
  readonly partial?: boolean | undefined;
  /** Of the file that `path` names. */
  readonly fileDigest?: string | undefined;
}

export interface TestFile {
  readonly root: string;
  readonly lines: readonly string[];
  /** For a type that is written in the project's dialect. */
  readonly typeText?: (type: Yaml) => string;
}

type RowsFor = TestData['rowsFor'];

export const MAX_ROWS = 10_000;

const csvSettings = section({
  sep: text.optional(),
  delimiter: text.optional(),
  quotechar: text.optional(),
  escapechar: text.optional(),
  doublequote: flag.optional(),
  skipinitialspace: flag.optional(),
  encoding: text.optional(),
  na_values: listOf(text).optional(),
  keep_default_na: flag.optional(),
  date_order: word(['dmy', 'mdy']).optional(),
  decimal_mark: word(['.', ',']).optional(),
  skip_blank_lines: z.literal(true).optional(),
});

const dataSchema = section({
  ...anyValue('rows', 'query'),
  columns: z.record(z.string(), text).optional(),
  format: word(['yaml', 'csv']).optional(),
  csv_settings: csvSettings.optional(),
  path: text.optional(),
  partial: flag.optional(),
});

/** Reads a list of rows, or a mapping with one of `rows`, `query` and `path`. */
export async function readTestData(yaml: Yaml, file: TestFile): Promise<TestData> {
  const { place } = yaml;
  if (Array.isArray(yaml.value)) return { place, rowsFor: yamlRows(yaml, file.lines), columns: [] };
  const written = yaml.parse(dataSchema);
  const sources = [written.rows, written.query, written.path].filter((source) => source !== undefined);
  if (sources.length !== 1) {
    throw new UserError(
      `This has ${sources.length === 0 ? 'none' : 'more than one'} of rows, query and path.`,
      {
        code: 'unit-test',
        fix: 'Give exactly one of them. For no rows, write rows: [].',
        place,
      },
    );
  }
  const data = { place, columns: readColumns(yaml.at('columns'), file.typeText), partial: written.partial };
  if (written.query !== undefined) return { ...data, rowsFor: () => [], query: yaml.at('query').sql() };
  // Taken before the rows, it also reports a missing file where that was named.
  const digest =
    written.path === undefined ? undefined : fileDigest(file.root, written.path, yaml.at('path').place);
  return { ...data, fileDigest: digest, rowsFor: await readRows(yaml, written, file) };
}

async function readRows(
  yaml: Yaml,
  written: z.output<typeof dataSchema>,
  { root, lines }: TestFile,
): Promise<RowsFor> {
  const { path, format = path?.toLowerCase().endsWith('.csv') ? 'csv' : 'yaml' } = written;
  const csv = toCsvSettings(yaml.at('csv_settings'));
  if (path === undefined)
    return format === 'csv' ? inlineCsvRows(yaml.at('rows'), csv) : yamlRows(yaml.at('rows'), lines);
  if (format === 'csv') return csvRows({ root, path, csv });
  const source = readTextFile(root, path);
  return yamlRows(parseYaml(source, path), source.split('\n'));
}

function yamlRows(yaml: Yaml, lines: readonly string[]): RowsFor {
  if (yaml.parse(z.array(mapping)).length > MAX_ROWS) throw tooManyRows(yaml.place);
  const rows = yaml
    .entries()
    .map(
      ([, row]) => new Map(row.entries().map(([name, cell]) => [name.toLowerCase(), fromYaml(cell, lines)])),
    );
  return () => rows;
}

/** Goes through a file so that the one CSV reader, which reads seeds, reads this too. */
async function inlineCsvRows(yaml: Yaml, csv: CsvSettings): Promise<RowsFor> {
  const content = yaml.parse(text);
  const inYaml = (error: unknown): never => {
    const { message, fix, place } = asUserError(error);
    const { file, line } = yaml.sql().place;
    throw new UserError(message, {
      code: 'unit-test',
      fix,
      place: { file, line: line + (place?.line ?? 1) - 1 },
    });
  };
  const rowsFor = await withScratchFolder(async (root) => {
    await writeFile(join(root, 'rows'), content);
    return csvRows({ root, path: 'rows', csv }).catch(inYaml);
  });
  return (columns) => {
    try {
      return rowsFor(columns);
    } catch (error) {
      return inYaml(error);
    }
  };
}

async function csvRows({ root, path, csv }: FileLocation): Promise<RowsFor> {
  const { openCsv } = await import('../../load/csv/csv-source.ts');
  const { rowsFor } = await import('./csv-rows.ts');
  // A test's odd row is meant, even if it looks like a total.
  const settings = { ...csv, origin: 'test', skipFirst: 0, skipLast: 0 } as const;
  const source = await openCsv({ path, absolutePath: resolve(root, path) }, settings);
  const names = source.columns.map(({ name }) => name.trim().toLowerCase());
  const repeated = names.find((name, index) => name !== '' && names.indexOf(name) < index);
  if (repeated)
    throw new UserError(`The column ${repeated} appears twice.`, {
      code: 'unit-test',
      fix: 'Keep one.',
      place: source.header,
    });
  const rows: SourceRow[] = [];
  for await (const chunk of source.chunks()) {
    if (rows.length + chunk.length > MAX_ROWS) throw tooManyRows(source.header);
    for (const { cells } of chunk) refuseUnnamed(names, cells, source.header);
    rows.push(...chunk);
  }
  return (columns) => rowsFor({ source, settings, rows }, columns);
}

function refuseUnnamed(names: readonly string[], cells: readonly Datum[], header: Place): void {
  const unnamed = cells.findIndex((cell, index) => cell !== null && !names[index]);
  if (unnamed === -1) return;
  throw new UserError(`Column ${unnamed + 1} has values and no name.`, {
    code: 'unit-test',
    fix: 'Name every column in the header.',
    place: header,
  });
}

function toCsvSettings(yaml: Yaml): CsvSettings {
  const written = yaml.parse(csvSettings);
  return {
    delimiter: written.sep ?? written.delimiter,
    quoteChar: written.quotechar,
    escapeChar: written.escapechar,
    doubleQuote: written.doublequote,
    skipInitialSpace: written.skipinitialspace,
    encoding: written.encoding,
    naValues: written.na_values && listedItems(yaml.at('na_values')).map((item) => item.text()),
    keepDefaultNa: written.keep_default_na,
    dateOrder: written.date_order,
    decimalMark: written.decimal_mark,
  };
}

export function tooManyRows(place: Place): UserError {
  return new UserError(`A unit test can hold at most ${count(MAX_ROWS, 'row')} in one table.`, {
    code: 'unit-test',
    fix: 'Use fewer rows, and check large tables with audits.',
    place,
  });
}
