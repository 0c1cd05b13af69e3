import { createReadStream } from 'node:fs';
import { TextDecoder } from 'node:util';
import { UserError } from '../../errors.ts';

export const MAX_LINE_LENGTH = 2_000_000;

export interface TextFile {
  readonly absolutePath: string;
  /** As the user knows it. */
  readonly path: string;
  readonly encoding: string;
}

/** A file's lines, many at a time, whatever their ends. */
export async function* readLines(file: TextFile): AsyncGenerator<string[]> {
  const decoder = createDecoder(file);
  let unfinished = '';
  let line = 1;
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // The chunk may open with the tail of a character from the one before.
      const whole = bytes?.subarray(bytes.findIndex((byte) => byte >> 6 !== 0b10));
      const [readable = ''] = new TextDecoder(decoder.encoding).decode(whole).split('\uFFFD');
      throw new UserError(`${file.path} is not ${decoder.encoding.toUpperCase()} text.`, {
        place: { file: file.path, line: line + readable.split('\n').length - 1 },
        fix: "Save it as UTF-8. A seed can instead name its encoding, as in csv_settings (encoding = 'cp1252').",
      });
    }
  };
  for await (const bytes of createReadStream(file.absolutePath)) {
    // A final CR waits, since its LF may open the next chunk.
    const lines = (unfinished + decode(bytes)).split(/\r\n|\r(?!$)|\n/);
    unfinished = lines.pop() ?? '';
    line += lines.length;
    if (unfinished.length > MAX_LINE_LENGTH) throw lineTooLong(file, line);
    yield lines;
  }
  unfinished += decode();
  if (unfinished) yield [unfinished.replace(/\r$/, '')];
}

function createDecoder({ path, encoding }: TextFile): TextDecoder {
  // csv_settings name encodings as Python does.
  const label = encoding
    .replaceAll('_', '-')
    .replace(/-sig$/i, '')
    .replace(/(latin|16)-(?=1|[lb]e)/i, '$1');
  try {
    return new TextDecoder(label, { fatal: true });
  } catch {
    throw new UserError(`ldk does not know the encoding "${encoding}".`, {
      place: { file: path },
      fix: 'Save the file as UTF-8, and remove encoding from csv_settings.',
    });
  }
}

function lineTooLong({ path }: TextFile, line: number): UserError {
  return new UserError(`This line is longer than ${MAX_LINE_LENGTH.toLocaleString('en-US')} characters.`, {
    place: { file: path, line },
    fix: 'Check that the file is CSV, with one row on each line.',
  });
}
