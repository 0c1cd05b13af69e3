import {
  chownSync,
  lstatSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { releasesDir } from '../../src/core/user-dirs.ts';
import { engineHost, hasDocker, testImage } from '../support/docker.ts';
import { LDK, PACKAGE_ROOT } from '../support/project-folder.ts';

/** Neither root nor the 1000 that containers run as. */
const STRANGER = 4242;
const isRoot = process.getuid?.() === 0;

test(`a user with umask 077 gets from an empty folder to built models (${hasDocker ? 'docker' : 'native'})`, async () => {
  const dir = mkdtempSync(join(tmpdir(), 'ldk-umask-'));
  const home = mkdtempSync(join(dir, 'home-'));
  const user = isRoot ? await becomeStranger(dir, home) : { command: [process.execPath, LDK], options: {} };
  const ldk = (...args: string[]) =>
    execa('sh', ['-c', 'umask 077 && exec "$@"', 'sh', ...user.command, ...args], {
      cwd: home,
      ...user.options,
    });
  onTestFinished(async () => {
    await ldk('reset', '--yes');
    rmSync(dir, { recursive: true });
  }, 60_000);

  await ldk('init', '--yes', '--workers', '0');
  if (hasDocker) {
    const settings = join(home, 'ldk.yaml');
    writeFileSync(
      settings,
      readFileSync(settings, 'utf8').replace(/^trino:.*$/m, `$&\n  image: ${await testImage()}`),
    );
  }
  const { cluster } = JSON.parse((await ldk('up', '--json')).stdout);
  expect(cluster.runtime).toBe(hasDocker ? 'docker' : 'native');

  const views = "SELECT table_schema || '.' || table_name FROM lakehouse.information_schema.views LIMIT 1";
  const [, view] = (await ldk('sql', '--format', 'csv', views)).stdout.split('\n');
  expect(
    (await ldk('sql', '--format', 'csv', `SELECT count(*) > 0 AS filled FROM lakehouse.${view}`)).stdout,
  ).toBe('filled\ntrue');
  const owners = readdirSync(home, { recursive: true, withFileTypes: true }).map(
    (entry) => lstatSync(join(entry.parentPath, entry.name)).uid,
  );
  expect(new Set(owners)).toEqual(new Set([isRoot ? STRANGER : process.getuid?.()]));
});

/** Root's own folders are closed to other users, so the stranger gets copies of Node, ldk and Trino. */
async function becomeStranger(dir: string, home: string) {
  const parts = ['dist', 'templates', 'node_modules', 'package.json'].map((part) => join(PACKAGE_ROOT, part));
  await execa('cp', ['-RH', ...parts, process.execPath, dir]);
  if (!hasDocker) await execa('cp', ['-R', dirname(releasesDir()), dir]);
  await execa('chmod', ['-R', 'a+rX', dir]);
  chownSync(home, STRANGER, STRANGER);
  const host = hasDocker ? await engineHost() : undefined;
  // As a member of the docker group would.
  const gid = host ? statSync(host.replace('unix://', '')).gid : STRANGER;
  const env = {
    HOME: home,
    PATH: '/usr/local/bin:/usr/bin:/bin',
    JAVA_HOME: process.env.JAVA_HOME,
    XDG_CACHE_HOME: dir,
    DOCKER_HOST: host,
  };
  return {
    command: [join(dir, 'node'), join(dir, 'dist/cli/main.js')],
    options: { uid: STRANGER, gid, env, extendEnv: false },
  };
}
