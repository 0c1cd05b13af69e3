import { isAscii } from 'node:buffer';
import { open, stat } from 'node:fs/promises';
import { TextDecoder } from 'node:util';
import { UserError } from '../../core/errors.ts';
import { optionText, type ReadSettings } from './read-settings.ts';
import type { OnShare } from './source.ts';

/** Of a row as the file has it. It bounds what an unclosed quote or bracket makes a reader hold. */
export const MAX_ROW_LENGTH = 2_000_000;

/** Small pieces are the quicker to work on, and large ones to read. */
const BYTES = { piece: 2 ** 16, read: 2 ** 18 };

export const LINE_END = /\r\n?|\n/g;

export interface TextFile {
  readonly absolutePath: string;
  /** As the user knows it. */
  readonly path: string;
  readonly settings?: ReadSettings | undefined;
  /** Otherwise every line end is given as LF. */
  readonly keepsLineEnds?: boolean;
  readonly signal?: AbortSignal | undefined;
}

/** A file's text, a piece at a time. No piece ends in the middle of a CRLF. */
export async function* readText(file: TextFile, onShare?: OnShare): AsyncGenerator<string> {
  const decoder = createDecoder(file);
  const { size } = await stat(file.absolutePath);
  let [read, line, held] = [0, 1, ''];
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      // The chunk may open with the tail of a character from the one before.
      const whole = bytes?.subarray(bytes.findIndex((byte) => byte >> 6 !== 0b10));
      const [readable = ''] = new TextDecoder(decoder.encoding).decode(whole).split('\uFFFD');
      throw new UserError(`${file.path} is not ${decoder.encoding.toUpperCase()} text.`, {
        code: 'file-encoding',
        place: { file: file.path, line: line + lineBreaksIn(readable) },
        fix: `Save it as UTF-8, or name its encoding, as in ${optionText(file.settings ?? {}, 'encoding', 'cp1252')}. Excel's "Unicode Text" is utf-16.`,
      });
    }
  };
  const ended = (text: string): string => (file.keepsLineEnds ? text : text.replace(/\r\n?/g, '\n'));
  let wasAscii = false;
  for await (const bytes of readBytes(file)) {
    // After a piece of ASCII, the decoder holds no part of a character, and has no use for another.
    const followsAscii = wasAscii;
    wasAscii = decoder.encoding === 'utf-8' && isAscii(bytes);
    const raw = held + (followsAscii && wasAscii ? bytes.toString('latin1') : decode(bytes));
    held = raw.endsWith('\r') ? '\r' : '';
    const text = ended(held ? raw.slice(0, -1) : raw);
    line += lineBreaksIn(text);
    read += bytes.length;
    onShare?.(read / size);
    yield text;
  }
  yield ended(held + decode());
}

/** Each piece is overwritten by a later one. */
async function* readBytes({ absolutePath, signal }: TextFile): AsyncGenerator<Buffer> {
  const buffer = Buffer.allocUnsafe(BYTES.read);
  const handle = await open(absolutePath);
  try {
    for (;;) {
      const { bytesRead } = await handle.read(buffer, 0, buffer.length);
      signal?.throwIfAborted();
      if (bytesRead === 0) return;
      for (let at = 0; at < bytesRead; at += BYTES.piece)
        yield buffer.subarray(at, Math.min(at + BYTES.piece, bytesRead));
    }
  } finally {
    await handle.close();
  }
}

function lineBreaksIn(text: string): number {
  const end = text.includes('\n') ? '\n' : '\r';
  let breaks = 0;
  for (let at = text.indexOf(end); at !== -1; at = text.indexOf(end, at + 1)) breaks += 1;
  return breaks;
}

function createDecoder({ path, settings }: TextFile): TextDecoder {
  const encoding = settings?.encoding ?? 'utf-8';
  // csv_settings name encodings as Python does.
  const label = encoding
    .replaceAll('_', '-')
    .replace(/-sig$/i, '')
    .replace(/(latin|16)-(?=1|[lb]e)/i, '$1');
  try {
    return new TextDecoder(label, { fatal: true });
  } catch {
    throw new UserError(`ldk does not know the encoding "${encoding}".`, {
      code: 'file-encoding',
      place: { file: path },
      fix: 'Save the file as UTF-8, and name no encoding.',
    });
  }
}
