import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { listIfPresent, readJson, writeJson } from '../../cluster/own-files.ts';
import { userDataDir } from '../../cluster/user-dirs.ts';
import { digest } from '../../digest.ts';
import { type TableName, tableKey } from '../../sql/names.ts';
import { isAbandoned, newStamp } from '../stamp.ts';

// Trino finishes a statement whose client is gone. So each load notes its last statement before it sends it, and
// the note stays until the command has succeeded. It is a file and not state, since `--connection` has no project.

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
  /** How often the table held the first row and the last beforehand. Absent if it could not be read. */
  readonly copies: readonly number[] | undefined;
}

export interface Journal {
  /** Those of earlier commands that did not reach their end. */
  interrupted(table: TableName): Promise<Intent[]>;
  record(table: TableName, append?: Append): Promise<Intent>;
  forget(intent: Intent): Promise<void>;
}

/** `cluster` is the project's folder, or another cluster's URL. `work` should be all that is left of the command. */
export async function withJournal<T>(cluster: string, work: (journal: Journal) => Promise<T>): Promise<T> {
  const prefixFor = (table: TableName): string => `ldk_load_${digest([cluster, tableKey(table)])}_`;
  const own = new Set<Intent>();
  const journal: Journal = {
    interrupted: (table) => readInterrupted(prefixFor(table)),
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

async function readInterrupted(prefix: string): Promise<Intent[]> {
  // A name with a dot is that of a file still being written.
  const tags = (await listIfPresent(journalDir())).filter(
    (tag) => tag.startsWith(prefix) && !tag.includes('.'),
  );
  const intents = await Promise.all(tags.map((tag) => readJson<Intent>(pathOf(tag))));
  return intents
    .filter((intent) => intent !== undefined)
    .filter(({ tag, isInterrupted }) => isInterrupted || isAbandoned(prefix, tag));
}

function pathOf(tag: string): string {
  return join(journalDir(), tag);
}

function journalDir(): string {
  return join(userDataDir(), 'loads');
}
