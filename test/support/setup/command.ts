import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { PACKAGE_ROOT } from '../project-folder.ts';

/** Builds the command, and keeps the run's projects and warehouses in one folder. Once for all projects. */
export default async function setup() {
  if (process.env.LDK_TEST_DIR) return;
  await execa('npm', ['run', '--silent', 'build'], { cwd: PACKAGE_ROOT, stdio: 'inherit' });
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'ldk-test-')));
  process.env.LDK_TEST_DIR = dir;
  // A cluster that is already running has its record where its own `ldk up` put it.
  if (!process.env.LDK_TEST_SHARED_ROOT) process.env.XDG_DATA_HOME = join(dir, 'data');
  // At exit, because another project's teardown still needs the records of its processes.
  process.on('exit', () => rmSync(dir, { recursive: true, force: true }));
}
