import { readFile } from 'node:fs/promises';

/** A file of the built web page. This module lies two folders deep, as the bundles do. */
export function readPageFile(name: string): Promise<string> {
  return readFile(new URL(`../../dist/page/${name}`, import.meta.url), 'utf8');
}
