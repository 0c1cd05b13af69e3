import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digest } from './digest.ts';
import { userCacheDir } from './user-dirs.ts';

/** `inputs` are all that the value depends on. Both are JSON data. */
export type Cached<Value> = (inputs: unknown, compute: () => Value) => Value;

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
  const path = projectCacheFile(name, root);
  const kept = unlessFailed(() => new Map<string, Value>(JSON.parse(readFileSync(path, 'utf8'))));
  const used = new Map<string, Value>();
  const result = use((inputs, compute) => {
    const key = digest(inputs);
    const value = used.get(key) ?? kept?.get(key) ?? compute();
    used.set(key, value);
    return value;
  });
  if ([...used.keys()].some((key) => !kept?.has(key)))
    unlessFailed(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      const others = [...(kept ?? [])].filter(([key]) => !used.has(key)).slice(0, spare);
      writeFileSync(path, JSON.stringify([...used, ...others]), { mode: 0o600 });
    });
  return result;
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
