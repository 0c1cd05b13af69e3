import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Place, UserError } from '../../core/errors.ts';
import { type Token, type Tokens, tokenize } from '../../core/sql/lexer.ts';
import { readTextFile } from '../../project/files/text-file.ts';

/** A file as it is saved, with its BOM and its line ends. */
export interface Source {
  readonly file: string;
  readonly text: string;
}

/** An edit that gives the text that is there says that it must stay. */
export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

export interface FileEdit extends Edit {
  readonly file: string;
}

export interface EditedFile {
  readonly file: string;
  readonly before: string;
  readonly after: string;
  readonly movesTo?: string | undefined;
}

export type Sources = (file: string) => Source;

export function sourcesIn(root: string): Sources {
  const read = new Map<string, Source>();
  return (file) => {
    if (!read.has(file)) {
      // It refuses a file that would not survive being written back as UTF-8.
      readTextFile(root, file);
      read.set(file, { file, text: readFileSync(resolve(root, file), 'utf8') });
    }
    return read.get(file) as Source;
  };
}

export function tokensOfSource({ file, text }: Source): Tokens {
  return tokenize({ text, place: { file, line: 1, column: 1 } });
}

export function inFile({ file }: Source, edits: readonly Edit[]): FileEdit[] {
  return edits.map((edit) => ({ ...edit, file }));
}

/** The name stays quoted if it was. */
export function nameEdit({ text, kind }: Token, start: number, name: string): Edit {
  const quote = kind === 'quoted' || kind === 'string' ? text.charAt(0) : '';
  return { start, end: start + text.length, text: quote + name + quote };
}

export function matchEdits(
  text: string,
  pattern: RegExp,
  replacement: (match: RegExpExecArray) => string,
): Edit[] {
  return [...text.matchAll(pattern)].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    text: replacement(match),
  }));
}

export function shifted(edits: readonly Edit[], by: number): Edit[] {
  return edits.map(({ start, end, text }) => ({ start: start + by, end: end + by, text }));
}

export function offsetAt(text: string, { line = 1, column = 1 }: Place): number {
  const before = new RegExp(String.raw`\uFEFF?(?:[^\r\n]*(?:\r\n?|\n)){${line - 1}}`, 'y').exec(text);
  return (before?.[0].length ?? 0) + column - 1;
}

export function placeIn({ file, text }: Source, offset: number): Place {
  return { file, line: text.slice(0, offset).split(/\r\n?|\n/).length };
}

export function cannotRename(cause: string, place: Place | undefined, fix: string): UserError {
  return new UserError(`${cause} Nothing was changed.`, { code: 'rename', place, fix });
}

export function applyEdits(edits: readonly FileEdit[], sources: Sources): EditedFile[] {
  const byFile = new Map<string, FileEdit[]>();
  for (const edit of edits) byFile.get(edit.file)?.push(edit) ?? byFile.set(edit.file, [edit]);
  return [...byFile]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([file, own]) => ({ file, before: sources(file).text, after: edited(sources(file), own) }))
    .filter(({ before, after }) => before !== after);
}

function edited(source: Source, edits: readonly Edit[]): string {
  let text = '';
  let last: Edit = { start: -1, end: 0, text };
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start === last.start && edit.text === last.text) continue;
    if (edit.start < last.end) {
      throw cannotRename(
        'This text serves several models or tests, and only some of them have the name that changes.',
        placeIn(source, edit.start),
        'Give each its own copy, or pass the name as an argument.',
      );
    }
    text += source.text.slice(last.end, edit.start) + edit.text;
    last = edit;
  }
  return text + source.text.slice(last.end);
}
