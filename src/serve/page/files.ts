import { readFile } from 'node:fs/promises';
import { packageFile } from '../../core/package-files.ts';

/** A file of the built web page. This module lies two folders deep, as the bundles do. */
export function readPageFile(name: string): Promise<string> {
  return readFile(packageFile(`dist/page/${name}`), 'utf8');
}
