import { lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { UserError } from '../core/errors.ts';
import { blameFolder } from '../core/file-faults.ts';
import { packageFile } from '../core/package-files.ts';
import { DAY_MS } from '../core/time.ts';
import type { HandWrittenCatalog } from './catalogs/hand-written.ts';
import { brokenLinkError } from './files/broken-link.ts';
import { CONFIG_FILES } from './files/find-root.ts';
import { listFiles } from './files/list.ts';
import { isFile } from './files/text-file.ts';
import { DEFAULT_PORT } from './settings/settings.ts';

/** The catalogs that a new project can add, as ldk.yaml defines them. */
export const EXTRA_CATALOGS = {
  tpch: { hint: 'generated sample data, in many sizes', definition: '{ type: tpch }' },
  memory: {
    hint: 'scratch tables that last until the cluster stops',
    definition: '{ properties: { connector.name: memory }, writable: true }',
  },
} as const;

/** The ways to run the catalog that models land in, by the value of `local:`. */
export const LAKEHOUSES = {
  embedded: 'files in a folder, with no other service',
  rest: 'a REST catalog with OAuth2 on S3, as in production',
} as const;

export interface StarterChoices {
  readonly name: string;
  readonly workers: number;
  readonly catalogs: readonly (keyof typeof EXTRA_CATALOGS)[];
  readonly lakehouse?: keyof typeof LAKEHOUSES;
  readonly adopted?: readonly HandWrittenCatalog[];
  readonly runtime: string;
  readonly port: number | undefined;
}

export interface StarterOutcome {
  readonly created: readonly string[];
  /** Files that were already there, and stay as they are. */
  readonly kept: readonly string[];
}

const TEMPLATES = fileURLToPath(packageFile('templates'));
/** As far back as the starter's orders go. */
const HISTORY_MS = 7 * DAY_MS;
/** Counted from the start of this year, so that at least two are left. */
const SCHEDULE_YEARS = 3;
/** All that a project with a configuration of its own is given. */
const LOCAL_FILES = ['.gitignore', 'ldk.yaml'];

export function hasConfig(root: string): boolean {
  return [...CONFIG_FILES, 'config.py'].some((file) => isFile(root, file));
}

/** Writes the starter's files into `root`, and never over one that is there. */
export function writeStarter(root: string, choices: StarterChoices, now: number): StarterOutcome {
  const wanted = [...renderStarter(choices, now)].filter(
    ([path]) => !hasConfig(root) || LOCAL_FILES.includes(path),
  );
  for (const [path] of wanted) refuseBlockedFolder(dirname(join(root, path)));
  const isThere = (path: string): boolean =>
    lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
  const kept = wanted.map(([path]) => path).filter(isThere);
  const missing = wanted.filter(([path]) => !kept.includes(path));
  // config.yaml comes last, so that a folder left half written is completed by the next try.
  for (const [path, text] of missing.toSorted(
    ([a], [b]) => Number(a === 'config.yaml') - Number(b === 'config.yaml'),
  )) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    createFile(join(root, path), text);
  }
  return { created: missing.map(([path]) => path), kept };
}

/** One that is cut short goes again, since the next try would keep it as the user's own. */
export function createFile(path: string, content: string | Buffer): void {
  try {
    writeFileSync(path, content, { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).syscall === 'write') rmSync(path);
    blameFolder(dirname(path))(error);
  }
}

function renderStarter(
  { name, workers, catalogs, lakehouse, adopted = [], runtime, port }: StarterChoices,
  now: number,
): Map<string, string> {
  const entries = [
    ...[
      ...(lakehouse === 'rest' ? [['lakehouse', '{ type: iceberg, local: rest }']] : []),
      ...catalogs.map((catalog) => [catalog, EXTRA_CATALOGS[catalog].definition]),
    ]
      .filter(([catalog]) => !adopted.some((each) => each.name === catalog))
      .map((entry) => entry.join(': ')),
    ...adopted.map(adoptedEntry),
  ];
  const values: Readonly<Record<string, string>> = {
    // Production reads YAML 1.1, where a bare `no` is a boolean.
    name: stringify(name, { version: '1.1' }).trim(),
    start: new Date(now - HISTORY_MS).toISOString().slice(0, 10),
    resource: stringify(resourceName(name), { version: '1.1' }).trim(),
    endOn: `${new Date(now).getUTCFullYear() + SCHEDULE_YEARS}-01-01T00:00:00Z`,
    // The platform's coordinator does no work.
    replicas: String(Math.max(workers, 1)),
    runtime,
    workers: String(workers),
    port: String(port ?? DEFAULT_PORT),
    portSetting: port
      ? `port: ${port}`
      : `# port: ${DEFAULT_PORT} # by default this one, or the next that is free`,
    catalogs: entries.map((entry) => `\n  ${entry}`).join('') || ' {}',
  };
  return new Map(
    listFiles({ root: TEMPLATES, ignorePatterns: [] }, 'starter', ['']).map((file) => [
      // npm leaves files named .gitignore out of a package.
      file
        .replace('starter/', '')
        .replace(/^gitignore$/, '.gitignore')
        .replace(/^name(?=-deploy)/, () => name),
      readFileSync(join(TEMPLATES, file), 'utf8').replace(/%(\w+)%/g, (mark, key) => values[key] ?? mark),
    ]),
  );
}

/** It becomes part of the names of Kubernetes services. */
function resourceName(name: string): string {
  return name.toLowerCase().replaceAll('_', '-').replace(/-+$/, '');
}

/** It points at the file, so that none of its secrets is copied. */
export function adoptedEntry({ name, file }: HandWrittenCatalog): string {
  return `${stringify(name).trim()}: { file: ${JSON.stringify(file)} }`;
}

function refuseBlockedFolder(folder: string): void {
  if (folder !== dirname(folder)) refuseBlockedFolder(dirname(folder));
  const broken = brokenLinkError(folder);
  if (broken) throw broken;
  if (!isFile(folder, '.')) return;
  throw new UserError(`${folder} is a file, where the project needs a folder.`, {
    code: 'file-exists',
    fix: 'Move it, or name another folder: ldk init DIR',
  });
}
