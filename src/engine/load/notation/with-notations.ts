import { type Piece, piecesOf } from '../block.ts';
import { MisfitCell } from '../field-reader.ts';
import type { Field } from '../fields.ts';
import { unpack } from '../packed-column.ts';
import type { ReadSettings } from '../read-settings.ts';
import type { Source } from '../source.ts';
import { chooseReadings, suggestsComma } from './choose.ts';
import { MAYBE_THOUSANDS } from './numbers.ts';
import { survey, typedColumns } from './survey.ts';

/** Ends a reading that has met `1.234` where the point may divide thousands. */
class DoubtfulPoint extends Error {}

/**
 * Has `read` go through the source, taking its numbers and dates to be plain, so that a clean file is read once.
 * At the first that is not, each whole column decides its notation, and `read` starts again.
 */
export async function withNotations<T>(
  source: Source,
  fields: readonly Field[],
  settings: ReadSettings,
  read: (source: Source, fields: readonly Field[]) => Promise<T>,
): Promise<T> {
  try {
    return await read(suggestsComma(source, settings) ? watchPoints(source, fields) : source, fields);
  } catch (error) {
    if (!(error instanceof MisfitCell || error instanceof DoubtfulPoint)) throw error;
  }
  const readings = chooseReadings(source, await survey(source, typedColumns(source, fields)), settings);
  const notationOf = ({ index }: Field) => (index === 'position' ? undefined : readings.get(index)?.notation);
  return read(
    source,
    fields.map((field) => ({ ...field, notation: notationOf(field) })),
  );
}

/** A column's first point tells whether it needs a closer look. */
function watchPoints(source: Source, fields: readonly Field[]): Source {
  const unsettled = typedColumns(
    source,
    fields.filter(({ notation }) => !notation),
  );
  const watcher = (): ((piece: Piece) => void) => {
    const open = new Set(unsettled.filter(({ family }) => family === 'numbers').map(({ index }) => index));
    return (piece) => {
      for (const index of open) {
        const dotted = firstDotted(piece, index);
        if (dotted === undefined) continue;
        if (MAYBE_THOUSANDS.test(dotted.trim())) throw new DoubtfulPoint();
        open.delete(index);
      }
    };
  };
  return {
    ...source,
    async *chunks(onShare) {
      const watch = watcher();
      for await (const rows of source.chunks(onShare)) {
        watch({ rows });
        yield rows;
      }
    },
    pieces:
      source.pieces &&
      async function* (onShare) {
        const watch = watcher();
        for await (const piece of piecesOf(source, onShare)) {
          watch(piece);
          yield piece;
        }
      },
  };
}

function firstDotted({ rows, block }: Piece, index: number): string | undefined {
  const column = block?.columns[index];
  return [
    ...rows.map(({ cells }) => cells[index]),
    ...(column?.text.includes('.') ? unpack(column) : []),
  ].find((cell): cell is string => typeof cell === 'string' && cell.includes('.'));
}
