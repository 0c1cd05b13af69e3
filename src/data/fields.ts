import { formatPlace, UserError } from '../errors.ts';
import type { Column } from '../sql/names.ts';
import { normalizeType } from '../sql/types.ts';
import { didYouMean } from '../words.ts';
import { TypeInference } from './cells/inference.ts';
import type { Source } from './source.ts';

/** A column to load: its cells are checked against `type`, and are at `index` in the file's rows. */
export interface Field extends Column {
  readonly index: number;
}

export interface FieldChoice {
  readonly fields: readonly Field[];
  readonly warnings: readonly string[];
}

const HEADER_FIX = 'The first line must name the columns: remove any title above it.';

/** The declared columns, found by name. The file's other columns are dropped. */
export function declaredFields(source: Source, declared: readonly Column[]): FieldChoice {
  const names = columnNames(source);
  const fields = declared.map(({ name, type }) => {
    const index = names.indexOf(comparable(name));
    if (index === -1) throw missingColumn(source, name, names);
    refuseRepeat(source, names, index);
    const field = { name: name.toLowerCase(), type: normalizeType(type, source.header), index };
    refuseBinaryMismatch(source, field);
    return field;
  });
  return { fields, warnings: [] };
}

/** Every column of the file, with the type that the file records, or else one that changes no value. */
export async function inferredFields(
  source: Source,
  options: { readonly dates: boolean },
): Promise<FieldChoice> {
  const names = columnNames(source);
  const columns = names.map((name, index) => {
    if (name) refuseRepeat(source, names, index);
    return { name, index, recorded: source.columns[index]?.type, inference: new TypeInference(options) };
  });
  const untyped = columns.filter(({ recorded }) => !recorded);
  for await (const rows of untyped.length > 0 ? source.chunks() : []) {
    for (const { cells, line } of rows) {
      for (const { name, index, inference } of untyped) {
        if (name) inference.add(cells[index] ?? null, line);
        else if (cells[index]?.trim()) throw unnamedColumn(source, index);
      }
    }
  }
  const warnings = untyped.flatMap(({ name, inference: { oddCell } }) => {
    if (!oddCell) return [];
    const place = formatPlace({ ...source.header, line: oddCell.line });
    const cell = JSON.stringify(oddCell.text.slice(0, 60));
    return `${place}: column ${name} is loaded as text because of ${cell}. Correct it, or declare the types.`;
  });
  const fields = columns
    .filter(({ name }) => name)
    .map(({ name, index, recorded, inference }) => ({ name, index, type: recorded ?? inference.type }));
  return { fields, warnings };
}

function columnNames({ columns }: Source): string[] {
  return columns.map(({ name }) => comparable(name));
}

function comparable(name: string): string {
  return name.trim().normalize().toLowerCase();
}

function refuseRepeat({ header }: Source, names: readonly string[], index: number): void {
  const name = names[index] ?? '';
  if (names.indexOf(name) === names.lastIndexOf(name)) return;
  throw new UserError(`Two columns are named "${name}".`, {
    place: { ...header, column: names.lastIndexOf(name) + 1 },
    fix: 'Rename one of them. Letter case does not tell names apart.',
  });
}

/** Binary cells travel as hexadecimal, which would pass for text or a number. */
function refuseBinaryMismatch({ columns, header }: Source, { name, type, index }: Field): void {
  const recorded = columns[index]?.type;
  if (!recorded || recorded.includes('varbinary') === type.includes('varbinary')) return;
  throw new UserError(`Column ${name} is ${recorded} in the file, but is declared ${type}.`, {
    place: header,
    fix: `Declare it ${recorded}.`,
  });
}

function missingColumn({ header }: Source, name: string, names: readonly string[]): UserError {
  const hint = didYouMean(name, names.filter(Boolean));
  return new UserError(`${header.file} has no column "${name}", which is declared for it.`, {
    place: header,
    details: [
      `Its columns: ${names
        .map((known) => JSON.stringify(known))
        .join(', ')
        .slice(0, 500)}`,
    ],
    fix: `${hint}Add the column, or remove its declaration.${header.line && !hint ? ` ${HEADER_FIX}` : ''}`,
  });
}

function unnamedColumn({ header }: Source, index: number): UserError {
  return new UserError(`Column ${index + 1} has values but no name.`, {
    place: { ...header, column: index + 1 },
    fix: `Name the column, or remove it. ${HEADER_FIX}`,
  });
}
