/** Many cells in one string, told apart by two characters that none of them holds. */
export interface PackedColumn {
  readonly text: string;
  readonly separator: string;
  readonly nullMark: string;
}

const SEPARATOR = '|';
const NULL_MARK = '~';
const FIRST_SPARE = 0xa1;

export function pack(cells: readonly (string | null)[]): PackedColumn {
  const isClash = (cell: string | null): boolean =>
    cell === NULL_MARK || (cell?.includes(SEPARATOR) ?? false);
  const [separator, nullMark] = cells.some(isClash) ? spareCharacters(cells) : [SEPARATOR, NULL_MARK];
  return { text: cells.map((cell) => cell ?? nullMark).join(separator), separator, nullMark };
}

/** Unicode has more characters than a batch has room for, so two are always left. */
function spareCharacters(cells: readonly (string | null)[]): [string, string] {
  const used = new Set(cells.join(''));
  let code = FIRST_SPARE;
  const next = (): string => {
    for (;;) {
      const character = String.fromCodePoint(code++);
      if (!used.has(character) && !/\p{Surrogate}/u.test(character)) return character;
    }
  };
  return [next(), next()];
}
