import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { digest } from './digest.ts';
import { userCacheDir } from './user-dirs.ts';

const STALE_MS = 7 * 86_400_000;
// Taken at the start, since a server goes on running after an upgrade has replaced its files.
const { ino, size, ctimeMs } = statSync(new URL(import.meta.url));
/** Differs for every build and install of ldk. */
const BUILD = `${ino} ${size} ${ctimeMs}`;

/** `inputs` are all that the value depends on besides ldk's code. Both are JSON data. A value that `mayKeep` refuses is computed every time. */
export type Cached<Value> = (
  inputs: unknown,
  compute: () => Value,
  mayKeep?: (value: Value) => boolean,
) => Value;

/**
 * Keeps the values that `use` asks for until the next such call, and the latest `spare` of the others.
 * A file that cannot be read or written costs only time.
 */
export function withProjectCache<Value, Result>(
  name: string,
  root: string,
  use: (cached: Cached<Value>) => Result,
  spare: number = 0,
): Result {
  const { cached, save } = openProjectCache<Value>(name, root, spare);
  const result = use(cached);
  save();
  return result;
}

/** The same for work that is not synchronous. */
export function openProjectCache<Value>(
  name: string,
  root: string,
  spare: number = 0,
): { readonly cached: Cached<Value>; save(): void } {
  const path = projectCacheFile(name, root);
  const kept = unlessFailed(() => new Map<string, Value>(JSON.parse(readFileSync(path, 'utf8'))));
  const used = new Map<string, Value>();
  const write = (): void => {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const others = [...(kept ?? [])].filter(([key]) => !used.has(key)).slice(0, spare);
    writeFileSync(path, JSON.stringify([...used, ...others]), { mode: 0o600 });
    if (!kept) removeStale(path);
  };
  return {
    cached(inputs, compute, mayKeep = () => true) {
      const key = digest([BUILD, inputs]);
      const value = used.get(key) ?? kept?.get(key) ?? compute();
      if (mayKeep(value)) used.set(key, value);
      return value;
    },
    save() {
      if ([...used.keys()].some((key) => !kept?.has(key))) unlessFailed(write);
    },
  };
}

/** Projects come and go. Each new one looks at a share of the others' files: those with the same first digit. */
function removeStale(path: string): void {
  const names = readdirSync(dirname(path)).filter((name) => name[0] === basename(path)[0]);
  for (const other of names.map((name) => join(dirname(path), name)))
    if (Date.now() - statSync(other).mtimeMs > STALE_MS) rmSync(other);
}

export function projectCacheFile(name: string, root: string): string {
  return join(userCacheDir(), name, `${digest(root)}.json`);
}

export function unlessFailed<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
