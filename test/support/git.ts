import { execFileSync } from 'node:child_process';

export function git(cwd: string, ...args: string[]) {
  const identity = [
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    '-c',
    'commit.gpgsign=false',
  ];
  return execFileSync('git', [...identity, ...args], { cwd, encoding: 'utf8', stdio: 'pipe' }).trim();
}

/** Gives the commit's id. */
export function commitAll(cwd: string) {
  git(cwd, 'add', '--all');
  git(cwd, 'commit', '--message', 'Save');
  return git(cwd, 'rev-parse', 'HEAD');
}
