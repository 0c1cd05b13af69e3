import { type Place, UserError } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import { asPieces, type Block, type Piece } from './block.ts';
import type { Datum } from './cells/datum.ts';
import { columnNames, namedChunks, refuseUnclear } from './fields.ts';
import { matchNames } from './match-names.ts';
import { pack } from './packed-column.ts';
import {
  MAX_COLUMNS,
  type OnShare,
  placeOfColumn,
  type Source,
  type SourceColumn,
  tooManyColumns,
} from './source.ts';

/** A row's `line` is its own line, after this many for each earlier file. */
const LINES_PER_FILE = 2 ** 38;

/** One of the files. It is open only while it is read, because each may hold much memory. */
interface Member extends Pick<Source, 'header' | 'isRecords' | 'delimiter'> {
  readonly open: () => Promise<Source>;
  readonly names: readonly string[];
  /** For each of its columns, the index among all the files' columns. */
  readonly indexes: readonly number[];
}

/** Several files as one source, in their order. Its columns are all of theirs, matched by name. */
export async function combineSources(openers: readonly Member['open'][]): Promise<Source> {
  const columns: SourceColumn[] = [];
  const members: Member[] = [];
  for (const open of openers) members.push(await addMember(open, columns));
  const [first] = members as [Member];
  const stranger = members.find(({ isRecords }) => isRecords !== first.isRecords);
  if (stranger) throw unlike(first, stranger);
  const gaps = first.isRecords ? [] : members.flatMap((member) => gapsOf(member, columns));
  let notes: string[] = [];
  async function* read(wantsBlocks: boolean, onShare?: OnShare): AsyncGenerator<Piece> {
    notes = [];
    for (const [at, member] of members.entries()) {
      const source = await member.open();
      const tell: OnShare = (share) => onShare?.((at + share) / members.length);
      const move = pieceMover(member, at * LINES_PER_FILE, columns.length);
      try {
        for await (const piece of (wantsBlocks && source.pieces?.(tell)) ||
          asPieces(namedChunks(source, tell))) {
          if (columnNames(source).some((name, own) => name !== member.names[own]))
            throw changed(member.header);
          yield move(piece);
        }
        notes.push(...(source.warnings?.() ?? []));
      } finally {
        await source.close?.();
      }
    }
  }
  return {
    columns,
    header: { file: `${first.header.file} and ${count(members.length - 1, 'more file')}` },
    hasLines: true,
    isRecords: first.isRecords,
    // One file that may have decimal commas is enough for doubt.
    delimiter: members.some(({ delimiter }) => delimiter === ';') ? ';' : first.delimiter,
    gaps,
    locate(line, index) {
      const { header, indexes, isRecords } = members[Math.floor(line / LINES_PER_FILE)] ?? first;
      const column = index === undefined || isRecords ? 0 : indexes.indexOf(index) + 1;
      return { file: header.file, line: line % LINES_PER_FILE, ...(column > 0 && { column }) };
    },
    warnings: () => [...gaps.map((gap) => `${gap}, so its rows have NULL there.`), ...notes],
    async *chunks(onShare) {
      for await (const { rows } of read(false, onShare)) yield rows;
    },
    pieces: first.isRecords ? undefined : (onShare) => read(true, onShare),
  };
}

/** Adds the file's new columns to `columns`. */
async function addMember(open: Member['open'], columns: SourceColumn[]): Promise<Member> {
  const source = await open();
  try {
    if (source.isRecords) for await (const _ of source.chunks());
    const { header, isRecords, delimiter } = source;
    const names = columnNames(source);
    const known = columns.map(({ name }) => name);
    const indexes = matchNames(names, known, header).map((match, own) => {
      const { name, type } = source.columns[own] as SourceColumn;
      if (!names[own]) return -1;
      refuseUnclear(source, own, { name, type: type ?? 'varchar' });
      const earlier = columns[match];
      if (!earlier) return columns.push({ name, type, place: placeOfColumn(source, own) }) - 1;
      if (earlier.type === type) return match;
      if (`${earlier.type} ${type}`.includes('varbinary')) throw binaryAndText(earlier, header);
      // The values of all the files decide a type on which the files differ.
      columns[match] = { ...earlier, type: undefined };
      return match;
    });
    if (columns.length > MAX_COLUMNS) throw tooManyColumns(header);
    return { open, header, isRecords, delimiter, names, indexes };
  } finally {
    await source.close?.();
  }
}

/** Gives a file's pieces, in their order, the columns and the lines that they have among all the files. */
function pieceMover({ indexes }: Member, offset: number, width: number): (piece: Piece) => Piece {
  const move = <T>(own: readonly T[]): T[] => {
    const moved: T[] = [];
    for (const [at, index] of indexes.entries()) if (index >= 0 && at in own) moved[index] = own[at] as T;
    return moved;
  };
  let number = 0;
  const moveBlock = ({ columns, rows, line }: Block): Block => {
    const moved = move(columns);
    const filled = Array.from({ length: width }, (_, index) => moved[index] ?? pack(Array(rows).fill(null)));
    return { columns: filled, rows, line: offset + line };
  };
  return ({ rows, block }) => ({
    rows: rows.map(({ cells, line = ++number, lines }) => ({
      cells: move<Datum>(cells),
      line: offset + line,
      lines: lines && move(lines).map((later) => offset + later),
    })),
    block: block && moveBlock(block),
  });
}

function gapsOf({ header, indexes }: Member, columns: readonly SourceColumn[]): string[] {
  const absent = columns
    .filter((_, index) => !indexes.includes(index))
    .map(({ name }) => JSON.stringify(name));
  return absent.length === 0 ? [] : [`${header.file} has no column ${absent.join(', ').slice(0, 500)}`];
}

function unlike(first: Member, other: Member): UserError {
  return new UserError(`Only one of ${first.header.file} and ${other.header.file} is JSON.`, {
    code: 'data-file',
    place: { file: other.header.file },
    fix: 'Load the JSON files with a command of their own.',
  });
}

function binaryAndText({ name, place }: SourceColumn, header: Place): UserError {
  return new UserError(
    `Column ${name} has different types in ${place?.file} and ${header.file}, and one is binary.`,
    {
      code: 'columns',
      place: header,
      fix: 'Export it with one type.',
    },
  );
}

function changed(header: Place): UserError {
  return new UserError(`The columns of ${header.file} changed while it was being read.`, {
    code: 'data-file',
    place: header,
    fix: 'Load it once nothing writes to it.',
  });
}
