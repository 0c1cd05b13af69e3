import { mkdir, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { UserError } from '../../core/errors.ts';
import { didYouMean } from '../../core/words.ts';
import { link } from '../../project/files/link.ts';
import { repositoryOf } from '../../project/github-workflow.ts';

/** The commit that a change is compared with. */
export interface Base {
  readonly ref: string;
  readonly commit: string;
}

const USUAL_REFS = ['origin/HEAD', 'origin/main', 'main', 'origin/master', 'master'];
/** What ldk keeps in a project's folder for its cluster, and git for itself. */
export const NOT_SOURCES = ['.ldk', '.state', '.git'];

/** Where the work left `asked`, or else the main branch. Undefined if nothing was asked, and there is no other branch. */
export async function findBase(
  root: string,
  asked: string | undefined,
  signal: AbortSignal,
): Promise<Base | undefined> {
  const ask = async (...args: string[]): Promise<string | undefined> => {
    const env = { GIT_TERMINAL_PROMPT: '0' };
    const { failed, stdout } = await execa('git', args, {
      cwd: root,
      env,
      cancelSignal: signal,
      reject: false,
    });
    signal.throwIfAborted();
    return failed ? undefined : stdout;
  };
  const isShallow = await isShallowClone(root);
  const resolve = async (name: string, ref: string = name): Promise<Base | undefined> => {
    const tip = await ask('rev-parse', '--verify', '--quiet', '--end-of-options', `${name}^{commit}`);
    // A shallow clone may lack the commit at which the two parted.
    return tip === undefined ? undefined : { ref, commit: (await ask('merge-base', tip, 'HEAD')) ?? tip };
  };
  for (const ref of asked === undefined ? USUAL_REFS : [asked, `origin/${asked}`]) {
    const base = await resolve(ref);
    if (base) return base;
  }
  const ref = asked ?? 'origin/HEAD';
  const name = ref.replace(/^origin\//, '');
  // A refspec could move one of the user's branches.
  if (isShallow && /^[^-+:][^:]*$/.test(name)) {
    const fetched = await ask('fetch', '--quiet', '--no-tags', '--depth=1', 'origin', name);
    if (fetched !== undefined) return resolve('FETCH_HEAD', ref);
  }
  const known = (await ask('for-each-ref', '--format=%(refname:short)'))?.split('\n');
  if (asked === undefined && !isShallow && (known ?? []).length <= 1) return undefined;
  throw new UserError(
    known
      ? `git has no ${ref}${isShallow ? ', and could not fetch it' : ''}.`
      : `${root} is in no git repository.`,
    {
      code: 'not-found',
      fix: `${didYouMean(ref, known ?? [])}Give --base a branch, a tag or a commit that has been fetched.`,
      exitCode: 2,
    },
  );
}

/** False outside a repository. In one that git cannot read, the gate would otherwise pass with nothing compared. */
async function isShallowClone(root: string): Promise<boolean> {
  const { failed, stdout, stderr } = await execa('git', ['rev-parse', '--is-shallow-repository'], {
    cwd: root,
    reject: false,
  });
  const top = failed ? repositoryOf(root) : undefined;
  if (top === undefined) return stdout === 'true';
  throw new UserError(`git cannot read the repository at ${top}.`, {
    code: 'file-unreadable',
    details: stderr ? stderr.split('\n') : [],
    fix: 'Install git, and see that `git status` works there.',
  });
}

/**
 * Writes the commit's files into `folder`, and gives the project's root there. The index and the work tree stay as
 * they are. Files that git ignores, such as `.env` and pulled fixtures, are linked, since both versions need them.
 */
export async function checkOut(root: string, { ref, commit }: Base, folder: string): Promise<string> {
  const git = async (
    cwd: string,
    args: readonly string[],
    env: Record<string, string> = {},
  ): Promise<string> => {
    const { failed, stdout, stderr } = await execa('git', args, { cwd, env, reject: false });
    if (!failed) return stdout;
    throw new UserError(`git could not check out ${ref}.`, {
      code: 'file-unreadable',
      details: stderr.split('\n'),
      fix: 'Fetch it whole, or give --base another commit.',
    });
  };
  const top = await git(root, ['rev-parse', '--show-toplevel']);
  const copy = join(folder, await git(root, ['rev-parse', '--show-prefix']));
  const ownIndex = { GIT_INDEX_FILE: `${folder}.index` };
  await git(top, ['read-tree', commit], ownIndex);
  await git(top, ['checkout-index', '--all', `--prefix=${folder}/`], ownIndex);
  await mkdir(copy, { recursive: true });
  const ignored = await git(root, [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  ]);
  const paths = ignored.split('\0').map((path) => path.replace(/\/$/, ''));
  for (const path of paths.filter((each) => each && !NOT_SOURCES.includes(each.split('/')[0] ?? ''))) {
    await mkdir(dirname(join(copy, path)), { recursive: true });
    await link(root, path, join(copy, path)).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'EEXIST') throw error;
    });
  }
  return realpath(copy);
}
