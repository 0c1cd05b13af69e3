import { once } from 'node:events';
import { relative, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch } from 'chokidar';
import { UserError } from '../../core/errors.ts';

/** An editor saves in several steps, and git changes many files. Chokidar holds a file's second step back for 50 ms. */
const QUIET_MS = 60;

const READ_BY_LDK = /(^\.env|\.(sql|ya?ml|csv|tsv|txt|xlsx|parquet|properties|jar|py))$/i;
const NOT_SOURCES = /(^|\/)(\.(?!env$)|(node_modules|__pycache__|venv)(\/|$))/;

interface Saves {
  /** The files that have changed since the last call, relative to the project. Waits until there is one. */
  next(): Promise<string[]>;
  close(): Promise<void>;
}

export async function watchSaves(root: string, signal: AbortSignal): Promise<Saves> {
  const inProject = (path: string): string => relative(root, path).replaceAll(sep, '/');
  const watcher = watch(root, {
    ignoreInitial: true,
    ignorePermissionErrors: true,
    ignored(path, stats) {
      const file = inProject(path);
      return NOT_SOURCES.test(file) || (stats?.isFile() === true && !READ_BY_LDK.test(file));
    },
  });
  const changed = new Set<string>();
  let quietAt = 0;
  let failure: unknown;
  watcher.on('error', (error) => (failure ??= error));
  watcher.on('all', (event, path) => {
    if (event.endsWith('Dir')) return;
    changed.add(inProject(path));
    quietAt = performance.now() + QUIET_MS;
  });
  await once(watcher, 'ready').catch(() => {});
  return {
    async next() {
      while (changed.size === 0 && !failure)
        await once(watcher, 'all', { signal }).catch(() => signal.throwIfAborted());
      if (failure) throw cannotWatch(failure);
      while (performance.now() < quietAt) await sleep(quietAt - performance.now(), undefined, { signal });
      const files = [...changed].sort();
      changed.clear();
      return files;
    },
    close: () => watcher.close(),
  };
}

function cannotWatch(cause: unknown): UserError {
  return new UserError(`The project's files cannot be watched: ${(cause as Error).message}`, {
    code: 'file-unreadable',
    fix: "Raise the system's limit on watched files, or set CHOKIDAR_USEPOLLING=1.",
    cause,
  });
}
