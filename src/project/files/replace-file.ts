import {
  chmodSync,
  existsSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname } from 'node:path';
import { blameFolder } from '../../core/file-faults.ts';

/** Written in place, the user's file would be lost to a full disk or a kill. Its mode, and a link to it, stay. */
export function replaceFile(named: string, text: string): void {
  replaceFiles([{ path: named, text }]);
}

export interface FileChange {
  readonly path: string;
  readonly text: string;
  readonly movesTo?: string | undefined;
}

/** Every text is on the disk before the first file changes, so a full disk or a locked folder changes none. */
export function replaceFiles(changes: readonly FileChange[]): void {
  const files = changes.map((change) => {
    const isNew = !existsSync(change.path);
    const real = isNew ? change.path : realpathSync(change.path);
    return { ...change, isNew, real, draft: `${real}.${process.pid}` };
  });
  const forEach = (act: (file: (typeof files)[number]) => void): void => {
    for (const file of files) {
      try {
        act(file);
      } catch (error) {
        for (const { draft } of files) rmSync(draft, { force: true });
        blameFolder(dirname(file.real))(error);
      }
    }
  };
  forEach(({ text, movesTo, isNew, real, draft }) => {
    writeFileSync(draft, text, { mode: isNew ? 0o666 : 0o600, flush: true });
    if (!isNew) chmodSync(draft, statSync(real).mode);
    if (movesTo) mkdirSync(dirname(movesTo), { recursive: true });
  });
  forEach(({ path, movesTo, real, draft }) => {
    renameSync(draft, real);
    if (movesTo) renameSync(path, movesTo);
  });
}
