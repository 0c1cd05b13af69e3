import { createCipheriv, createDecipheriv, hash, randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { digest } from '../../core/digest.ts';
import { packageFile } from '../../core/package-files.ts';
import { unlessFailed } from '../../core/project-cache.ts';
import { DAY_MS } from '../../core/time.ts';
import { userCacheDir } from '../../core/user-dirs.ts';
import { loadEnvironment } from '../config/environment.ts';
import { fileDigest } from '../files/digest.ts';
import { chooseEnvironment } from './environment.ts';

// The child's answers, so that Python starts only when something that it read has changed. An answer may hold
// secrets, so it is encrypted, under a key made from all that was read. Whoever can open it has those already.

/** The names of what a call read. */
export interface Inputs {
  readonly files: readonly string[];
  readonly folders: readonly string[];
  readonly variables: readonly string[];
}

export interface Answer<T> {
  readonly value: T;
  readonly inputs: Inputs;
  /** Whether it asked a server, another program or the clock. */
  readonly volatile?: boolean;
}

/** The place of one answer. */
export interface Slot<T> {
  read(): Answer<T> | undefined;
  write(answer: Answer<T>): Answer<T>;
}

const CIPHER = 'aes-256-gcm';
const KEPT_MS = 30 * DAY_MS;

/** By project. Finding out takes longer than reading an answer, so it is done once for each reading of the project. */
const programs = new Map<string, string>();

export function checkProgramAgain(root: string): void {
  programs.delete(root);
}

/** An answer replaces the last one of the same `name`. */
export function cacheSlot<T>(root: string, name: string, args: unknown): Slot<T> {
  const path = join(folderOf(root), name);
  const asked = Date.now();
  const keyOf = (inputs: Inputs, nonce: string): Buffer =>
    hash('sha256', JSON.stringify([nonce, programOf(root), args, contentsOf(root, inputs)]), 'buffer');
  return {
    read: () =>
      unlessFailed(() => {
        const { inputs, nonce, tag, sealed } = JSON.parse(readFileSync(path, 'utf8'));
        const decipher = createDecipheriv(CIPHER, keyOf(inputs, nonce), nonce).setAuthTag(
          Buffer.from(tag, 'hex'),
        );
        return {
          inputs,
          value: JSON.parse(decipher.update(sealed, 'base64', 'utf8') + decipher.final('utf8')),
        };
      }),
    write(answer) {
      const { value, inputs, volatile } = answer;
      unlessFailed(() => {
        const nonce = randomBytes(9).toString('base64');
        const cipher = createCipheriv(CIPHER, keyOf(inputs, nonce), nonce);
        // The child may have read the text from before an edit.
        const edited = (file: string): boolean =>
          (unlessFailed(() => statSync(resolve(root, file)).ctimeMs) ?? 0) > asked;
        if (volatile || inputs.files.some(edited)) return;
        const sealed = cipher.update(JSON.stringify(value), 'utf8', 'base64') + cipher.final('base64');
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(
          path,
          JSON.stringify({ inputs, nonce, tag: cipher.getAuthTag().toString('hex'), sealed }),
        );
      });
      return answer;
    },
  };
}

export function dropOldAnswers(root: string): void {
  unlessFailed(() => {
    for (const name of readdirSync(folderOf(root))) {
      const path = join(folderOf(root), name);
      if (statSync(path).mtimeMs < Date.now() - KEPT_MS) rmSync(path);
    }
  });
}

function folderOf(root: string): string {
  return join(userCacheDir(), 'translations', digest(root));
}

function programOf(root: string): string {
  const folder = fileURLToPath(packageFile('templates/python/ldk_sqlmesh'));
  const program =
    programs.get(root) ??
    digest([
      chooseEnvironment(root).version,
      readdirSync(folder).map((file) => unlessFailed(() => fileDigest(folder, file))),
    ]);
  programs.set(root, program);
  return program;
}

function contentsOf(root: string, { files, folders, variables }: Inputs): unknown {
  const environment = variables.length > 0 ? loadEnvironment(root) : {};
  const listing = (folder: string): string[] =>
    readdirSync(resolve(root, folder)).filter((name) => !name.startsWith('.') && name !== '__pycache__');
  return [
    files.map((file) => unlessFailed(() => fileDigest(root, file))),
    folders.map((folder) => unlessFailed(() => listing(folder).sort())),
    variables.map((name) => environment[name]),
  ];
}
