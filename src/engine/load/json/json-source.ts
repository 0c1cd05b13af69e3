import { UserError } from '../../../core/errors.ts';
import { count } from '../../../core/words.ts';
import type { Datum } from '../cells/datum.ts';
import { RecordColumns } from '../record-columns.ts';
import type { OnShare, Source, SourceRow } from '../source.ts';
import { MAX_ROW_LENGTH, readText, type TextFile } from '../text.ts';
import { JsonFault, JsonReader } from './json-reader.ts';

/** What has been read: nothing, objects on their own, an array's `[`, one of its objects, or its `]`. */
type Stage = 'start' | 'objects' | 'opened' | 'item' | 'closed';

/** JSON and JSON Lines alike: an array of objects, or objects one after another. One is held at a time. */
export function openJson(file: TextFile): Source {
  const header = { file: file.path };
  const names = new RecordColumns(header);
  return {
    header,
    columns: names.columns,
    hasLines: true,
    isRecords: true,
    chunks: (onShare) => readRows(file, names, onShare),
  };
}

async function* readRows(
  file: TextFile,
  names: RecordColumns,
  onShare: OnShare | undefined,
): AsyncGenerator<SourceRow[]> {
  let stage: Stage = 'start';
  let unread = { text: '', line: 1 };
  const drain = (more: string, isLast: boolean): SourceRow[] => {
    const reader = new JsonReader(unread.text + more, unread.line);
    const rows: SourceRow[] = [];
    let [offset, line] = [0, unread.line];
    try {
      while (reader.peek()) {
        [offset, line] = [reader.offset, reader.line];
        stage = step(reader, stage, () => rows.push(readRow(reader, names)));
      }
      if (isLast && (stage === 'opened' || stage === 'item')) throw reader.unexpected('a comma or ]');
      unread = { text: '', line: reader.line };
    } catch (error) {
      if (!(error instanceof JsonFault)) throw error;
      if (isLast || !error.cutShort) throw notJson(file, reader.line, error);
      unread = { text: reader.text.slice(offset), line };
      if (unread.text.length > MAX_ROW_LENGTH) throw tooLong(file, line);
    }
    return rows;
  };
  let fresh = '';
  for await (const text of readText(file, onShare)) {
    fresh += text;
    // A long object is read again from its start, so it waits for as much text again.
    if (fresh.length < unread.text.length) continue;
    yield drain(fresh, false);
    fresh = '';
  }
  yield drain(fresh, true);
  if (stage === 'start') {
    throw new UserError(`${file.path} is empty.`, {
      code: 'data-file',
      place: { file: file.path },
      fix: 'For no rows, write [].',
    });
  }
}

function step(reader: JsonReader, stage: Stage, readObject: () => void): Stage {
  if (stage === 'closed') throw reader.unexpected('nothing more');
  if (stage === 'start' && reader.take('[')) return 'opened';
  const inArray = stage === 'opened' || stage === 'item';
  if (inArray && reader.take(']')) return 'closed';
  if (stage === 'item' && !reader.take(',')) throw reader.unexpected('a comma or ]');
  readObject();
  return inArray ? 'item' : 'objects';
}

function readRow(reader: JsonReader, names: RecordColumns): SourceRow {
  reader.peek();
  const { line } = reader;
  const cells: Datum[] = [];
  const lines: number[] = [];
  reader.members((key) => {
    const index = names.indexFor(key, cells, reader.line);
    if (reader.line > line) lines[index] = reader.line;
    cells[index] = reader.value();
  });
  return { cells, line, lines };
}

function notJson({ path }: TextFile, line: number, { problem }: JsonFault): UserError {
  return new UserError(`This is not JSON that ldk can load: ${problem}.`, {
    code: 'data-file',
    place: { file: path, line },
    fix: 'Correct it. The file must be one array of objects, or objects one after another, as in JSON Lines.',
  });
}

function tooLong({ path }: TextFile, line: number): UserError {
  return new UserError(`The object that starts here is longer than ${count(MAX_ROW_LENGTH, 'character')}.`, {
    code: 'limit',
    place: { file: path, line },
    fix: 'Each object is one row. If it wraps the rows, take them out first, as in `jq .data FILE | ldk ingest - TABLE`.',
  });
}
