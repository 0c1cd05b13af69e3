import { access, constants, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listIfPresent, readJson, writeJson } from '../../cluster/own-files.ts';
import { userDataDir } from '../../cluster/user-dirs.ts';
import { digest } from '../../digest.ts';
import { UserError } from '../../errors.ts';
import { type TableName, tableKey } from '../../sql/names.ts';
import { isAbandoned, newStamp } from '../stamp.ts';

// Trino finishes a statement whose client is gone. So each load notes its last statement before it sends it, and
// the note stays until the command has succeeded. It is a file and not state, since `--connection` has no project.

/** What comes before a tag's stamp: the digests of the cluster and the table. */
const TAG_PREFIX = /^ldk_load_[^_]+_[^_]+_/;

/** A statement that was about to commit a load. */
export interface Intent {
  /** The statement's source in Trino's list of queries, and the name of the note's file. */
  readonly tag: string;
  readonly append?: Append | undefined;
  /** Set by a command that failed, whose process may live on. */
  readonly isInterrupted?: boolean;
}

/** What tells a later load whether these rows went in. */
export interface Append {
  readonly rowsDigest: string;
  /** From beforehand. Absent if they could not be read, or if later counts would mislead. */
  readonly counts?: Counts | undefined;
}

export interface Counts {
  /** How often the table holds the load's first row, and its last. */
  readonly ends: readonly number[];
  /** All its rows. Counted only where an INSERT may not be atomic. */
  readonly size?: number | undefined;
}

export interface Journal {
  /** Those of earlier commands that did not reach their end. */
  interrupted(table: TableName): Promise<Intent[]>;
  record(table: TableName, append?: Append): Promise<Intent>;
  forget(intent: Intent): Promise<void>;
  /** From now on, no counts decide whether the table's interrupted appends committed. */
  doubt(table: TableName): Promise<void>;
}

/** `cluster` is the project's folder, or another cluster's URL. `work` should be all that is left of the command. */
export async function withJournal<T>(cluster: string, work: (journal: Journal) => Promise<T>): Promise<T> {
  await prepareFolder();
  const prefixFor = (table: TableName): string => `${clusterPrefix(cluster)}${digest(tableKey(table))}_`;
  const own = new Set<Intent>();
  const journal: Journal = {
    interrupted: (table) => readInterrupted(prefixFor(table)),
    doubt: (table) => dropCounts(prefixFor(table)),
    async record(table, append) {
      const intent = { tag: prefixFor(table) + newStamp(), append };
      await writeJson(pathOf(intent.tag), intent);
      own.add(intent);
      return intent;
    },
    async forget(intent) {
      own.delete(intent);
      await rm(pathOf(intent.tag), { force: true });
    },
  };
  const result = await work(journal).catch(async (error: unknown) => {
    for (const intent of own) await writeJson(pathOf(intent.tag), { ...intent, isInterrupted: true });
    throw error;
  });
  for (const intent of own) await journal.forget(intent);
  return result;
}

/** For before all of a cluster's tables are deleted or exchanged, after which counts would mislead. */
export function doubtInterruptedLoads(cluster: string): Promise<void> {
  return dropCounts(clusterPrefix(cluster));
}

async function dropCounts(prefix: string): Promise<void> {
  for (const { append, ...intent } of await readInterrupted(prefix)) {
    if (!append?.counts) continue;
    await writeJson(pathOf(intent.tag), { ...intent, append: { rowsDigest: append.rowsDigest } });
  }
}

/** A note is written only once all rows are staged, which is late to learn that it cannot be. */
async function prepareFolder(): Promise<void> {
  try {
    await mkdir(journalDir(), { recursive: true, mode: 0o700 });
    await access(journalDir(), constants.W_OK);
  } catch (cause) {
    throw new UserError(`ldk cannot write to ${journalDir()}, where a load notes its last statement.`, {
      fix: 'Set XDG_DATA_HOME to a folder that you may write to.',
      cause,
    });
  }
}

async function readInterrupted(prefix: string): Promise<Intent[]> {
  // A name with a dot is that of a file still being written.
  const tags = (await listIfPresent(journalDir())).filter(
    (tag) => tag.startsWith(prefix) && !tag.includes('.'),
  );
  const intents = await Promise.all(tags.map((tag) => readJson<Intent>(pathOf(tag))));
  return intents
    .filter((intent) => intent !== undefined)
    .filter(({ tag, isInterrupted }) => isInterrupted || isAbandoned(TAG_PREFIX.exec(tag)?.[0] ?? '', tag));
}

function clusterPrefix(cluster: string): string {
  return `ldk_load_${digest(cluster)}_`;
}

function pathOf(tag: string): string {
  return join(journalDir(), tag);
}

function journalDir(): string {
  return join(userDataDir(), 'loads');
}
