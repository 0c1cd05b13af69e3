import { readFileSync } from 'node:fs';

/** A file that ships with ldk. This module and every bundle lie two folders below the package's root. */
export function packageFile(path: string): URL {
  return new URL(`../../${path}`, import.meta.url);
}

export function packageInfo(): {
  readonly name: string;
  readonly version: string;
  readonly files: readonly string[];
} {
  return JSON.parse(readFileSync(packageFile('package.json'), 'utf8'));
}
