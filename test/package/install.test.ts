import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { libraryExample } from '../support/library.ts';
import { PACKAGE_ROOT } from '../support/project-folder.ts';
import { THOROUGH } from '../support/thorough.ts';

// As on a machine with no compiler: dockerode's optional native parts then fail at once, not build for a minute.
const env = { CC: 'false', CXX: 'false' };
const npm = (cwd, ...args) =>
  execa('npm', [...args, '--prefer-offline', '--no-audit', '--no-fund'], { cwd, env });

/** The working tree as a clone would have it: nothing built and nothing installed. */
async function freshCheckout(scratch) {
  const checkout = join(scratch, 'checkout');
  const { stdout } = await execa('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: PACKAGE_ROOT,
  });
  for (const file of stdout.split('\0').filter((file) => file && existsSync(join(PACKAGE_ROOT, file)))) {
    cpSync(join(PACKAGE_ROOT, file), join(checkout, file));
  }
  return checkout;
}

async function expectWorkingInstall(scratch, specifier) {
  const user = join(scratch, 'user');
  mkdirSync(user);
  writeFileSync(join(user, 'package.json'), '{}');
  await npm(user, 'install', specifier);
  const ldk = (...args) => execa(join(user, 'node_modules/.bin/ldk'), args, { cwd: user });
  await ldk('init', 'demo', '--yes');
  expect(readFileSync(join(user, 'demo/.gitignore'), 'utf8')).toContain('.state/');
  expect((await ldk('-C', 'demo', 'lineage')).stdout).toContain('gold.customer_value');
  expect(readFileSync(join(user, 'node_modules/trino-ldk/dist/ldk.schema.json'), 'utf8')).toBe(
    readFileSync(join(user, 'demo/.ldk/ldk.schema.json'), 'utf8'),
  );
  // It opens DuckDB, whose native part must have been installed.
  await ldk('-C', 'demo', 'migrate');
  await expectAllImports(user);
  expect(readdirSync(join(user, 'node_modules/trino-ldk/dist/library')).sort()).toEqual([
    'api.d.ts',
    'index.d.ts',
    'index.js',
  ]);
  return user;
}

async function expectAllImports(user) {
  // Every bundle must find its imports among the installed dependencies, with no development one.
  const importAll = `const chunks = path.resolve('node_modules/trino-ldk/dist/chunks');
    for (const file of fs.readdirSync(chunks)) await import(url.pathToFileURL(path.join(chunks, file)));
    console.log(Object.keys(await import('trino-ldk')).join());`;
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', importAll], { cwd: user });
  expect(stdout).toBe('attach,isLdkError,start');
  // Node 22 could not require an ES module until 22.12.
  const requireAll = `const bundle = path.resolve('node_modules/trino-ldk/dist/cli/commands.cjs');
    const names = [...fs.readFileSync(bundle, 'utf8').matchAll(/\\brequire\\("([^"]+)"\\)/g)].map(([, name]) => name);
    names.forEach(require('node:module').createRequire(bundle));
    console.log(names.join());`;
  const required = await execa(process.execPath, ['--no-experimental-require-module', '-e', requireAll], {
    cwd: user,
  });
  expect(required.stdout).toContain('dockerode');
}

async function expectTypedExample(user) {
  const mistake = "// @ts-expect-error\nawait cluster.ingest('a.b', [], { mode: 'merge' });";
  writeFileSync(join(user, 'example.mts'), libraryExample() + mistake);
  const flags = [
    '--noEmit',
    '--strict',
    '--module',
    'nodenext',
    '--target',
    'es2022',
    '--lib',
    'es2022',
    '--types',
    'node',
  ];
  const typeRoots = ['--typeRoots', join(PACKAGE_ROOT, 'node_modules/@types')];
  await execa(join(PACKAGE_ROOT, 'node_modules/.bin/tsc'), [...flags, ...typeRoots, 'example.mts'], {
    cwd: user,
  });
}

test.concurrent('the tarball from npm pack works outside the checkout', async ({ onTestFinished }) => {
  const scratch = scratchFolder(onTestFinished);
  const checkout = await freshCheckout(scratch);
  symlinkSync(join(PACKAGE_ROOT, 'node_modules'), join(checkout, 'node_modules'));
  const { stdout } = await npm(checkout, 'pack', '--silent', '--pack-destination', scratch);
  unlinkSync(join(checkout, 'node_modules'));
  await expectTypedExample(await expectWorkingInstall(scratch, join(scratch, stdout.trim())));
});

test
  .runIf(THOROUGH)
  .concurrent('an install from a git URL builds itself and works', async ({ onTestFinished }) => {
    const scratch = scratchFolder(onTestFinished);
    await expectWorkingInstall(scratch, await gitUrl(scratch));
  });

test.concurrent('a global install from a git URL builds itself and works', { timeout: 600_000 }, async ({
  onTestFinished,
}) => {
  const scratch = scratchFolder(onTestFinished);
  const prefix = join(scratch, 'prefix');
  await npm(scratch, 'install', '--global', '--prefix', prefix, await gitUrl(scratch));
  const ldk = (...args) => execa(join(prefix, 'bin/ldk'), args, { cwd: scratch });
  await ldk('init', 'demo', '--yes');
  expect((await ldk('-C', 'demo', 'lineage')).stdout).toContain('gold.customer_value');
  await ldk('-C', 'demo', 'migrate');
  // npm loses files of the dependencies on this route, which scripts/mend-global-install.mjs must put back.
  await expectAllImports(join(prefix, 'lib'));
});

async function gitUrl(scratch) {
  const checkout = await freshCheckout(scratch);
  const git = (...args) =>
    execa('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], { cwd: checkout });
  await git('init');
  await git('add', '.');
  await git('commit', '--no-gpg-sign', '--message', 'Test');
  return `git+${pathToFileURL(checkout)}`;
}

function scratchFolder(onTestFinished) {
  const folder = mkdtempSync(join(tmpdir(), 'ldk-package-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
