import { formatPlace, UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { icebergType, normalizeType } from '../../core/sql/types.ts';
import { didYouMean } from '../../core/words.ts';
import { asPieces } from './block.ts';
import { textOf } from './cells/datum.ts';
import { type Inference, TypeInference } from './cells/inference.ts';
import { RecordInference } from './cells/record-inference.ts';
import { matchNames, newColumnNames } from './match-names.ts';
import { inferNotations } from './notation/infer-notations.ts';
import type { Notation } from './notation/notation.ts';
import { unpack } from './packed-column.ts';
import type { ReadSettings } from './read-settings.ts';
import {
  comparable,
  type OnShare,
  placeOfColumn,
  placeOfLine,
  type Source,
  type SourceRow,
} from './source.ts';

/** A column to load, with the type that its table has. */
export interface Field extends Column {
  /** What its cells must fit, which may be narrower: Iceberg stores a SMALLINT as an INTEGER. */
  readonly checkedAs: string;
  /** Its place in the source's rows. `position` is the row's own line, or else its number. */
  readonly index: number | 'position';
  /** How its cells are written, unless that is plainly. */
  readonly notation?: Notation | undefined;
  /** Why it may not be NULL, completing "…, but". */
  readonly requiredBecause?: string | undefined;
}

export interface FieldChoice {
  readonly fields: readonly Field[];
  readonly warnings: readonly string[];
}

interface InferenceOptions {
  readonly settings?: ReadSettings;
  /** Columns whose types are given. */
  readonly declared?: readonly Column[];
  readonly onShare?: OnShare;
}

/** The declared columns, found by name. The file's other columns are dropped. */
export function declaredFields(source: Source, declared: readonly Column[]): Field[] {
  const names = columnNames(source);
  const indexes = matchNames(
    declared.map(({ name }) => name),
    names,
    source.header,
  );
  return declared.map(({ name, type }, at) => {
    const index = indexes[at] ?? -1;
    if (index === -1) throw missingColumn(source, name, names);
    return fieldAt(source, index, { name: name.toLowerCase(), type: normalizeType(type, source.header) });
  });
}

/** Every column of the source, with the type that is declared or recorded, or else one that changes no value. */
export async function inferredFields(source: Source, options: InferenceOptions): Promise<FieldChoice> {
  const { settings = {}, declared = [], onShare } = options;
  // In production pandas leaves a seed's dates, and numbers such as 1,5, as text.
  const isSeed = settings.origin === 'seed';
  const isTyped = source.columns.length > 0 && source.columns.every(({ type }) => type);
  const inferences: Inference[] = [];
  const inferenceAt = (index: number): Inference =>
    (inferences[index] ??= source.isRecords
      ? new RecordInference()
      : new TypeInference(isSeed ? ['values'] : ['values', 'times']));
  const standIns = new Map<number, string>();
  const pieces =
    source.pieces?.(onShare) ?? asPieces(isSeed ? source.chunks(onShare) : namedChunks(source, onShare));
  for await (const { rows, block } of isTyped ? [] : pieces) {
    // As pandas calls it. Its own files start with such a column.
    for (const [index, name] of columnNames(source).entries())
      if (!name && hasValues(rows, index)) standIns.set(index, `unnamed: ${index}`);
    for (const { cells, line } of rows) {
      for (let index = 0; index < cells.length; index++) inferenceAt(index).add(cells[index] ?? null, line);
    }
    block?.columns.forEach((column, index) => {
      const inference = inferenceAt(index);
      if (inference.addIfAlike?.(column, block.rows)) return;
      for (const [at, cell] of unpack(column).entries()) inference.add(cell, block.line + at);
    });
  }
  const given = new Map(declaredFields(source, declared).map((field) => [field.index, field]));
  // Records have named all their columns only now.
  const names = newColumnNames(source, settings).map((name, index) => standIns.get(index) ?? name);
  const plain = names.flatMap((name, index) => {
    if (!name || given.has(index)) return given.get(index) ?? [];
    return fieldAt(source, index, { name, type: source.columns[index]?.type ?? inferenceAt(index).type });
  });
  const inferenceOf = ({ index }: Field): Inference | undefined =>
    index === 'position' || given.has(index) || source.columns[index]?.type ? undefined : inferences[index];
  const fields = isSeed ? plain : await inferNotations(source, plain, { settings, inferenceOf, onShare });
  const warnings = fields.flatMap((field) => {
    const oddCell = field.notation ? undefined : inferenceOf(field)?.oddCell;
    if (!oddCell) return [];
    const place = formatPlace(placeOfLine(source, oddCell.line));
    const cell = JSON.stringify(oddCell.text.slice(0, 60));
    return `${place}: column ${field.name} is loaded as text because of ${cell}. Correct it, or declare the types.`;
  });
  return { fields, warnings };
}

/** The source's rows, unless one has a value in a column with no name. */
export async function* namedChunks(source: Source, onShare?: OnShare): ReturnType<Source['chunks']> {
  for await (const rows of source.chunks(onShare)) {
    for (const [index, name] of columnNames(source).entries()) {
      if (name || !hasValues(rows, index)) continue;
      throw new UserError(`Column ${index + 1} has values but no name.`, {
        code: 'columns',
        place: placeOfColumn(source, index),
        fix: `Name the column, or remove it. ${source.headerFix ?? ''}`.trim(),
      });
    }
    yield rows;
  }
}

function hasValues(rows: readonly SourceRow[], index: number): boolean {
  return rows.some(({ cells }) => textOf(cells[index] ?? '').trim());
}

export function columnNames({ columns }: Source): string[] {
  return columns.map(({ name }) => comparable(name));
}

function fieldAt(source: Source, index: number, column: Column): Field {
  refuseUnclear(source, index, column);
  return { name: column.name, type: icebergType(column.type, source.header), checkedAs: column.type, index };
}

/** Refuses a column that has a twin, or whose bytes would pass for text or a number. */
export function refuseUnclear(source: Source, index: number, { name, type }: Column): void {
  const names = columnNames(source);
  const last = names.lastIndexOf(names[index] ?? '');
  if (last !== index && names[index]) {
    throw new UserError(`Two columns are named "${names[index]}".`, {
      code: 'columns',
      place: placeOfColumn(source, last),
      fix: 'Rename one of them. Letter case does not tell names apart.',
    });
  }
  const recorded = source.columns[index]?.type;
  if (!recorded || recorded.includes('varbinary') === type.includes('varbinary')) return;
  throw new UserError(`Column ${name} is ${recorded} in the file, but is declared ${type}.`, {
    code: 'columns',
    place: source.header,
    fix: `Declare it ${recorded}.`,
  });
}

function missingColumn(
  { header, headerFix = '' }: Source,
  name: string,
  names: readonly string[],
): UserError {
  const hint = didYouMean(name, names.filter(Boolean));
  return new UserError(`${header.file} has no column "${name}", which is declared for it.`, {
    code: 'columns',
    place: header,
    details: [listColumns(names)],
    fix: `${hint}Add the column, or remove its declaration. ${headerFix}`.trim(),
  });
}

export function listColumns(names: readonly string[]): string {
  return `Its columns: ${names.map((name) => JSON.stringify(name)).join(', ')}`.slice(0, 500);
}
