import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import type { Config } from '../config/config.ts';

/**
 * The files under `folder` that end in one of `extensions`, such as `.yml`, in any letter case.
 * Paths are relative to the project, with `/`, and sorted. Hidden files and `ignore_patterns` are left out.
 */
export function listFiles(
  config: Pick<Config, 'root' | 'ignorePatterns'>,
  folder: string,
  extensions: readonly string[],
): string[] {
  const ignored = ignoreMatcher(config);
  return walk(config.root, folder, new Set())
    .filter(
      (file) => extensions.some((extension) => file.toLowerCase().endsWith(extension)) && !ignored(file),
    )
    .sort();
}

/** A pattern matches a file's whole path, or any tail of it. */
export function ignoreMatcher({ ignorePatterns }: Pick<Config, 'ignorePatterns'>): (file: string) => boolean {
  const globs = ignorePatterns.map((pattern) => `**/${pattern.replace(/^\.?\//, '')}`);
  const matches = picomatch(globs, { dot: true });
  return (file) => matches(file);
}

/** Follows links, and visits each real folder once, so a link to a parent ends. */
function walk(root: string, folder: string, visited: Set<string>): string[] {
  const path = join(root, folder);
  if (!isFolder(path) || visited.has(realpathSync(path))) return [];
  visited.add(realpathSync(path));
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== '__pycache__')
    .flatMap((entry) => {
      const file = `${folder}/${entry.name}`;
      return !entry.isFile() && isFolder(join(root, file)) ? walk(root, file, visited) : [file];
    });
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
