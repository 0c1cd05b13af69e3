import { readdirSync } from 'node:fs';
import type { UserError } from '../../core/errors.ts';
import { isFile, readTextFile } from '../files/text-file.ts';
import { attempt } from '../problems.ts';
import { parseYaml } from '../yaml/file.ts';
import { readManifest } from './read.ts';
import type { Manifest } from './types.ts';

const DEPLOY_FILE = /-deploy\.ya?ml$/i;
const DECLARES_TYPE = /^["']?type["']?\s*:\s*["']?vulcan(-trino)?["']?,?\s*(#.*)?$/m;

/**
 * The manifest that local commands follow: `<projectName>-deploy.yaml`, or else the first. Throws if
 * one cannot be read. What parsed but is wrong is in its `problems`.
 */
export function loadManifest(root: string, projectName?: string): Manifest | undefined {
  const { manifests, problems } = readManifests(root);
  const named = manifests.find(({ file }) => file.replace(DEPLOY_FILE, '') === projectName);
  if (!named && problems[0]) throw problems[0];
  return named ?? manifests[0];
}

/** Every deploy manifest in the project's top folder, and a problem for each that is not YAML. */
export function readManifests(root: string): { manifests: Manifest[]; problems: UserError[] } {
  const problems: UserError[] = [];
  const manifests = manifestFiles(root).flatMap(
    (file) => attempt(problems, () => readManifest(parseYaml(readTextFile(root, file), file))) ?? [],
  );
  return { manifests, problems };
}

/** Those named `*-deploy.yaml` come first. Beside a Vulcan resource, one of another type is not ldk's to read. */
export function manifestFiles(root: string): string[] {
  const files = readdirSync(root)
    .filter((file) => /^[^.].*\.ya?ml$/i.test(file) && isFile(root, file))
    .sort((a, b) => Number(DEPLOY_FILE.test(b)) - Number(DEPLOY_FILE.test(a)) || (a < b ? -1 : 1));
  const declared = files.filter((file) =>
    DECLARES_TYPE.test(attempt([], () => readTextFile(root, file)) ?? ''),
  );
  return declared.length > 0 ? declared : files.filter((file) => DEPLOY_FILE.test(file));
}
