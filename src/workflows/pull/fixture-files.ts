import { copyFile, mkdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { blameFolder } from '../../core/file-faults.ts';
import { readIfPresent } from '../../core/own-files.ts';
import { fileDigest } from '../../project/files/digest.ts';
import { replaceFile } from '../../project/files/replace-file.ts';
import { type Fixture, findFixtures } from '../../project/fixtures.ts';
import { isPulled, PULLED_FILE, recordPulledFiles } from '../../project/pulled-fixtures.ts';

export interface PulledFile {
  readonly key: string;
  /** Where it goes, in the project. */
  readonly path: string;
  /** Where it is, outside it. */
  readonly scratch: string;
}

const IGNORE_FILE = 'fixtures/.gitignore';
const DRAFT_ENDING = '.pulling';
const LONGEST_HEADER_BYTES = 2 ** 16;

/** The fixtures that `pull` must leave alone: all but its own, and those that have a header and no row. */
export async function usersFixtures(root: string): Promise<Map<string, Fixture>> {
  const kept = new Map<string, Fixture>();
  for (const fixture of findFixtures(root))
    if (!isPulled(root, fixture) && !(await isEmpty(root, fixture))) kept.set(fixture.key, fixture);
  return kept;
}

async function isEmpty(root: string, { format, path }: Fixture): Promise<boolean> {
  if (format !== 'csv' || (await stat(join(root, path))).size > LONGEST_HEADER_BYTES) return false;
  return !/[\r\n]/.test((await readFile(join(root, path), 'utf8')).trim());
}

export function wouldOverwrite({ key, path }: Fixture): UserError {
  return new UserError(`${key} has a fixture that ldk pull did not write, or that was edited since.`, {
    code: 'file-exists',
    place: { file: path },
    fix: 'To pull the table, move or delete that file.',
  });
}

/** Each file appears whole, and only once all of them are there to be renamed and git has been told of them. */
export async function placeFiles(
  root: string,
  files: readonly PulledFile[],
  isIgnored: boolean,
): Promise<void> {
  const draftOf = ({ path }: PulledFile): string =>
    join(root, dirname(path), `.${basename(path)}${DRAFT_ENDING}`);
  // The user may have written one while the rows were read.
  const kept = await usersFixtures(root);
  const taken = files.flatMap(({ key }) => kept.get(key) ?? []);
  if (taken[0]) throw wouldOverwrite(taken[0]);
  const before = findFixtures(root);
  await mkdir(join(root, 'fixtures'), { recursive: true });
  await updateIgnoreFile(root, files, isIgnored);
  try {
    for (const file of files) {
      await mkdir(dirname(draftOf(file)), { recursive: true });
      await copyFile(file.scratch, draftOf(file)).catch(blameFolder(root));
    }
    // With both versions, a kill between two renames leaves each file known.
    const written = files.map(({ path, scratch }) => ({ path, digest: fileDigest(root, scratch) }));
    recordPulledFiles(root, [...before.filter((fixture) => isPulled(root, fixture)), ...written]);
    for (const file of files) {
      const empty = before.find(({ key, path }) => key === file.key && path !== file.path);
      if (empty) await rm(join(root, empty.path));
      await rename(draftOf(file), join(root, file.path));
    }
  } finally {
    for (const file of files) await rm(draftOf(file), { force: true });
  }
}

/** A file that ldk starts ignores itself too, so a pull leaves nothing to commit. The user's lines stay. */
async function updateIgnoreFile(
  root: string,
  files: readonly PulledFile[],
  isIgnored: boolean,
): Promise<void> {
  const text = (await readIfPresent(join(root, IGNORE_FILE))) ?? '# Written by ldk pull.\n/.gitignore\n';
  const patterns = files.map(({ path }) => path.replace(/^fixtures/, ''));
  const lines = text.split(/(?<=\n)/).filter((line) => isIgnored || !patterns.includes(line.trim()));
  const added = [`/${basename(PULLED_FILE)}*`, `*${DRAFT_ENDING}`, ...(isIgnored ? patterns : [])]
    .filter((pattern) => !lines.some((line) => line.trim() === pattern))
    .map((pattern) => `${pattern}\n`);
  replaceFile(join(root, IGNORE_FILE), lines.join('').replace(/[^\n]$/, '$&\n') + added.join(''));
}
