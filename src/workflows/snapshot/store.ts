import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { asUserError, UserError } from '../../core/errors.ts';
import { unlessMissing } from '../../core/own-files.ts';
import { didYouMean } from '../../core/words.ts';
import { MANIFEST_FILE, openSnapshot, type Snapshot, type SnapshotFolder } from './manifest.ts';

// Where a project's snapshots are kept. Whoever changes anything here holds the project's lock.

const LONGEST_NAME = 64;
/** No snapshot's folder starts with a dot. */
const DRAFT = '.draft';
/** What some file system refuses in a name, or gives a meaning. */
const UNSAFE = /[%/\\:*?"<>|]|^[. ]|[. ]$/g;

export interface Unreadable extends SnapshotFolder {
  readonly problem: UserError;
}

export function snapshotFolder(root: string, typed: string): SnapshotFolder {
  const name = typed.normalize();
  if (name.trim() === '' || name.length > LONGEST_NAME || /\p{Cc}/u.test(name)) {
    throw new UserError(`${JSON.stringify(typed)} cannot be the name of a snapshot.`, {
      code: 'usage',
      fix: `Use 1 to ${LONGEST_NAME} characters on one line.`,
      exitCode: 2,
    });
  }
  const escaped = name.replace(UNSAFE, (found) => `%${found.charCodeAt(0).toString(16)}`);
  return { name, dir: join(snapshotsDir(root), escaped) };
}

export async function existingFolder(root: string, typed: string): Promise<SnapshotFolder> {
  const folders = await allFolders(root);
  const found = folders.find(({ name }) => name === typed.normalize());
  if (found) return found;
  const names = folders.map(({ name }) => name);
  throw new UserError(`There is no snapshot '${typed}'.`, {
    code: 'not-found',
    fix:
      names.length > 0
        ? `${didYouMean(typed, names)}\`ldk snapshot list\` shows them all.`
        : 'Save one with `ldk snapshot save NAME`.',
  });
}

/** Oldest first, and those that cannot be read last. */
export async function listSnapshots(root: string): Promise<(Snapshot | Unreadable)[]> {
  const found = await Promise.all(
    (await allFolders(root)).map((folder) =>
      openSnapshot(folder).catch((error): Unreadable => ({ ...folder, problem: asUserError(error) })),
    ),
  );
  const age = (each: Snapshot | Unreadable): number =>
    'manifest' in each ? Date.parse(each.manifest.savedAt) : Number.MAX_SAFE_INTEGER;
  return found.sort((a, b) => age(a) - age(b));
}

/** Has `fill` write a snapshot aside. At any moment the name has the earlier snapshot or the new one, whole. */
export async function storeSnapshot<T>(
  root: string,
  { dir }: SnapshotFolder,
  fill: (draft: string) => Promise<T>,
): Promise<T> {
  const draft = join(snapshotsDir(root), DRAFT);
  await mkdir(snapshotsDir(root), { recursive: true, mode: 0o700 });
  await writeFile(join(snapshotsDir(root), '.gitignore'), '*\n');
  try {
    const filled = await fill(draft);
    await (existsSync(dir) ? moveOver(draft, dir) : rename(draft, dir));
    return filled;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

export async function deleteSnapshot(root: string, { dir }: SnapshotFolder): Promise<void> {
  const draft = join(snapshotsDir(root), DRAFT);
  await rm(draft, { recursive: true, force: true });
  await rename(dir, draft);
  await rm(draft, { recursive: true });
}

async function moveOver(draft: string, dir: string): Promise<void> {
  const files = [...(await readdir(draft)).filter((file) => file !== MANIFEST_FILE), MANIFEST_FILE];
  for (const file of files) await rename(join(draft, file), join(dir, file));
  for (const file of await readdir(dir))
    if (!files.includes(file)) await rm(join(dir, file), { recursive: true });
}

async function allFolders(root: string): Promise<SnapshotFolder[]> {
  const entries = (await readdir(snapshotsDir(root), { withFileTypes: true }).catch(unlessMissing)) ?? [];
  const unescaped = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  return entries
    .filter((entry) => !entry.isFile() && !entry.name.startsWith('.'))
    .map(({ name }) => ({
      name: name.replace(/%([2-7][0-9a-f])/g, unescaped).normalize(),
      dir: join(snapshotsDir(root), name),
    }));
}

function snapshotsDir(root: string): string {
  return join(root, '.state', 'snapshots');
}
