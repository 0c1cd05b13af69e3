/** Many cells in one string, told apart by two characters that none of them holds. */
export interface PackedColumn {
  readonly text: string;
  readonly separator: string;
  readonly nullMark: string;
}

type Cell = string | null;

export const USUAL_MARKS = { separator: '|', nullMark: '~' };
const FIRST_SPARE = 0xa1;
const BELOW_SPARES = /[^\xa1-\uffff]+/g;
/** Cells are joined early, since a whole batch of small strings would outlive V8's cheap collections. */
const CELLS_PER_PIECE = 256;

/** Gathers one column of a batch. */
export class ColumnPacker {
  readonly #pieces: PackedColumn[] = [];
  #cells: Cell[] = [];

  add(cell: Cell): void {
    if (this.#cells.push(cell) === CELLS_PER_PIECE) this.#packCells();
  }

  addPacked(cells: PackedColumn): void {
    this.#packCells();
    this.#pieces.push(cells);
  }

  finish(): PackedColumn {
    this.#packCells();
    return joinColumns(this.#pieces);
  }

  #packCells(): void {
    if (this.#cells.length > 0) this.#pieces.push(pack(this.#cells));
    this.#cells = [];
  }
}

/** The cells of all the pieces, none of which may be empty. */
function joinColumns(pieces: readonly PackedColumn[]): PackedColumn {
  const [first = pack([])] = pieces;
  if (!pieces.every((piece) => haveSameMarks(piece, first))) return pack(pieces.flatMap(unpack));
  return { ...first, text: pieces.map(({ text }) => text).join(first.separator) };
}

export function haveSameMarks(one: PackedColumn, other: PackedColumn | undefined): boolean {
  return one.separator === other?.separator && one.nullMark === other.nullMark;
}

export function pack(cells: readonly Cell[]): PackedColumn {
  const { separator, nullMark } = cells.some(isClash) ? spareMarks(cells) : USUAL_MARKS;
  return { text: cells.map((cell) => cell ?? nullMark).join(separator), separator, nullMark };
}

export function unpack({ text, separator, nullMark }: PackedColumn): Cell[] {
  return text.split(separator).map((cell) => (cell === nullMark ? null : cell));
}

/** For a digest: with the usual separator between them, the parts of a column give one text, whatever their marks. */
export function canonicalText(column: PackedColumn): string {
  const { separator, nullMark } = USUAL_MARKS;
  if (column.separator === separator) return column.text;
  if (!column.text.includes(separator) && !column.text.includes(nullMark))
    return column.text.replaceAll(column.separator, separator).replaceAll(column.nullMark, nullMark);
  const spell = (cell: string): string => (isClash(cell) ? `\0${cell.length}:${cell}` : cell);
  return unpack(column)
    .map((cell) => (cell === null ? nullMark : spell(cell)))
    .join(separator);
}

function isClash(cell: Cell): boolean {
  return cell === USUAL_MARKS.nullMark || (cell?.includes(USUAL_MARKS.separator) ?? false);
}

/** Unicode has more characters than a batch has room for, so two are always left. */
function spareMarks(cells: readonly Cell[]): typeof USUAL_MARKS {
  const used = new Set(cells.join('').replace(BELOW_SPARES, ''));
  let code = FIRST_SPARE;
  const next = (): string => {
    for (;;) {
      const character = String.fromCodePoint(code++);
      if (!used.has(character) && !/\p{Surrogate}/u.test(character)) return character;
    }
  };
  return { separator: next(), nullMark: next() };
}
