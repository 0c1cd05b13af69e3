import type { Block } from '../block.ts';
import { USUAL_MARKS } from '../packed-column.ts';
import type { Marks } from './dialect.ts';

/** Takes whole lines, of which the first has this number. */
export type BlockReader = (text: string, line: number) => Block | undefined;

interface ByteMarks {
  readonly delimiter: number;
  readonly quote: number;
  /** By byte, 1 or 0. */
  readonly endsBareCell: Uint8Array;
}

/** Each column has this much room, though only the part that is used takes memory. */
const MAX_BYTES = 2 ** 17;
/** Longer cells are sooner cut out than copied, and longer lines leave a block too few rows. */
const MAX_MEAN_LENGTH = { cell: 40, line: 1500 };
const [LF, CR] = [0x0a, 0x0d];
const SEPARATOR = USUAL_MARKS.separator.charCodeAt(0);
const NULL = USUAL_MARKS.nullMark.charCodeAt(0);

/** Whether a file with these first lines can be read in blocks, and gains by it. */
export function suitsBlocks(marks: Marks, width: number, head: readonly string[]): boolean {
  const isUsual = marks.escape === marks.quote && marks.quote !== ' ' && !marks.skipInitialSpace;
  const length = head.join('').length / head.length;
  // In a single column, a line of spaces is blank.
  return isUsual && width > 1 && length <= Math.min(MAX_MEAN_LENGTH.cell * width, MAX_MEAN_LENGTH.line);
}

/**
 * Finds the cells that `RowParser` would. It gives nothing unless each line is a row of `width` cells, with a value,
 * with quotes only around cells or doubled inside them, and with no cell that clashes with a block's marks.
 */
export function blockReader(marks: Marks, width: number): BlockReader {
  const [delimiter, quote] = [marks.delimiter.charCodeAt(0), marks.quote.charCodeAt(0)];
  const endsBareCell = new Uint8Array(256);
  for (const byte of [delimiter, quote, LF, CR, SEPARATOR]) endsBareCell[byte] = 1;
  const input = Buffer.allocUnsafe(MAX_BYTES);
  const output = Buffer.allocUnsafe(MAX_BYTES * width);
  return (text, line) => {
    const length = input.write(text);
    // The text may not all have fitted.
    if (length > MAX_BYTES - 4) return undefined;
    const ends = new Int32Array(width).map((_, column) => column * MAX_BYTES);
    const rows = transpose(input.subarray(0, length), output, ends, { delimiter, quote, endsBareCell });
    if (!rows) return undefined;
    const columns = Array.from(ends, (end, column) => ({
      text: output.toString('utf8', column * MAX_BYTES, end - 1),
      ...USUAL_MARKS,
    }));
    return { columns, rows, line };
  };
}

/** Adds each cell and a separator to `output`, at the end of its column, and counts the rows. */
function transpose(
  input: Uint8Array,
  output: Uint8Array,
  ends: Int32Array,
  { delimiter, quote, endsBareCell }: ByteMarks,
): number | undefined {
  const width = ends.length;
  let rows = 0;
  for (let at = 0; at < input.length; rows++) {
    let nulls = 0;
    for (let column = 0; column < width; column++) {
      const start = ends[column] as number;
      let end = start;
      let byte = input[at++] as number;
      const isQuoted = byte === quote;
      if (!isQuoted) for (; endsBareCell[byte] === 0; byte = input[at++] as number) output[end++] = byte;
      while (isQuoted) {
        byte = input[at++] as number;
        if (byte === LF || byte === CR || byte === SEPARATOR) return undefined;
        if (byte === quote) {
          byte = input[at++] as number;
          if (byte !== quote) break;
        }
        output[end++] = byte;
      }
      if (end === start + 1 && output[start] === NULL) return undefined;
      if (end === start && !isQuoted) {
        output[end++] = NULL;
        nulls += 1;
      }
      if (byte === CR && input[at++] === LF) byte = LF;
      if (byte !== (column === width - 1 ? LF : delimiter)) return undefined;
      output[end] = SEPARATOR;
      ends[column] = end + 1;
    }
    if (nulls === width) return undefined;
  }
  return rows;
}
