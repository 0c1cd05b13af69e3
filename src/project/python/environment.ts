import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { type Progress, silentProgress } from '../../core/progress.ts';
import { userCacheDir } from '../../core/user-dirs.ts';
import { packageOf, projectRequirements } from './requirements.ts';

/** The virtual environment in which a project's SQLMesh runs. */
export interface VirtualEnvironment {
  readonly folder: string;
  /** Changes when its packages do. */
  readonly version: string;
  /** Only for one of ldk's own, which may not be made yet. */
  readonly requirements?: readonly string[];
}

export const SQLMESH_VERSION = '0.236.4';
/** The child uses SQLMesh's inner parts, which change between releases. */
const SUITABLE = /^sqlmesh-0\.(22[89]|23[0-6])\..*dist-info$/;
const IS_WINDOWS = process.platform === 'win32';

let progress: Progress = silentProgress;

/** Any command may be the first to need Python, deep inside the reading of a file. */
export function reportInstallsTo(listener: Progress): void {
  progress = listener;
}

/** The project's own, or else the active one, if it has a SQLMesh that suits. Otherwise one in ldk's cache. */
export function chooseEnvironment(root: string): VirtualEnvironment {
  for (const folder of ownEnvironments(root)) {
    const packages = sitePackages(folder);
    if (packages && readdirSync(packages).some((name) => SUITABLE.test(name)))
      return { folder, version: `${folder} ${statSync(packages).mtimeMs}` };
  }
  const requirements = projectRequirements(root);
  const name = [
    `sqlmesh-${SQLMESH_VERSION}`,
    ...(requirements.length > 0 ? [digest(requirements).slice(0, 12)] : []),
  ];
  return { folder: join(userCacheDir(), 'python', name.join('-')), version: name.join('-'), requirements };
}

/** The path of the project's Python, which has SQLMesh. */
export function readyInterpreter(root: string): string {
  const { folder, requirements } = chooseEnvironment(root);
  if (requirements && !existsSync(interpreterIn(folder))) {
    const unsuitable = ownEnvironments(root).find(sitePackages);
    if (unsuitable)
      progress.note(`${unsuitable} has no SQLMesh from 0.228 to 0.236, so ldk does not use it.`);
    const more = requirements.length > 0 ? " and the project's requirements" : '';
    progress.note(`Installing SQLMesh ${SQLMESH_VERSION}${more} in ${folder}. This is done once.`);
    create(folder, requirements);
  }
  return interpreterIn(folder);
}

/** A project is often a folder of a repository whose environment is at the top. */
function ownEnvironments(root: string): string[] {
  const folders = [root];
  for (let folder = root; !existsSync(join(folder, '.git')); folders.push(folder)) {
    if (folder === dirname(folder)) {
      folders.length = 1;
      break;
    }
    folder = dirname(folder);
  }
  const active = process.env.VIRTUAL_ENV;
  return [
    ...folders.flatMap((folder) => [join(folder, '.venv'), join(folder, 'venv')]),
    ...(active ? [active] : []),
  ];
}

function sitePackages(folder: string): string | undefined {
  if (!existsSync(interpreterIn(folder))) return undefined;
  const lib = join(folder, 'lib');
  const holders = IS_WINDOWS || !existsSync(lib) ? [lib] : readdirSync(lib).map((name) => join(lib, name));
  return holders.map((holder) => join(holder, 'site-packages')).find(existsSync);
}

function interpreterIn(folder: string): string {
  return IS_WINDOWS ? join(folder, 'Scripts', 'python.exe') : join(folder, 'bin', 'python');
}

/** Under another name until it is whole, so that a kill or a second ldk does no harm. */
function create(folder: string, requirements: readonly string[]): void {
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}.part-`);
  try {
    const noPython = run(IS_WINDOWS ? 'python' : 'python3', ['-m', 'venv', draft]);
    if (noPython) {
      throw new UserError('This project needs Python, and ldk could not make a virtual environment.', {
        code: 'program-missing',
        details: noPython,
        fix: 'Install Python 3.9 or later with its venv module (python3-venv on Debian), and put it on the PATH.',
      });
    }
    install(interpreterIn(draft), requirements);
    if (existsSync(interpreterIn(folder))) return;
    // One whose Python has since been removed.
    rmSync(folder, { recursive: true, force: true });
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** A project's list often holds versions that no longer install, and tools that its models never import. */
function install(python: string, requirements: readonly string[]): void {
  const pip = (...packages: readonly string[]): string[] | undefined =>
    run(python, [
      '-m',
      'pip',
      'install',
      '--quiet',
      '--no-input',
      `sqlmesh[trino]==${SQLMESH_VERSION}`,
      ...packages,
    ]);
  if (requirements.length > 0 && !pip(...requirements)) return;
  const failure = pip();
  if (failure) {
    throw new UserError(`pip could not install SQLMesh ${SQLMESH_VERSION}.`, {
      code: 'python',
      details: failure,
      fix: "Check the network and pip's settings, or install SQLMesh in a .venv in the project.",
    });
  }
  for (const requirement of requirements) {
    if (!pip(requirement)) continue;
    const name = packageOf(requirement);
    const instead = name !== requirement && !pip(name) ? `the version of ${name} that pip chose` : 'none';
    progress.warn(`pip could not install ${requirement} beside SQLMesh, so the project gets ${instead}.`);
  }
}

/** The end of its output, if it fails. */
function run(program: string, args: readonly string[]): string[] | undefined {
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, {
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (signal === 'SIGINT') throw new DOMException('Interrupted', 'AbortError');
  if (status === 0) return undefined;
  return error ? [error.message] : `${stdout}${stderr}`.trim().split('\n').slice(-8);
}
