import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { PACKAGE_ROOT } from './project-folder.ts';
import { scratchProject } from './scratch-project.ts';

/** The example in the library's page. It is both TypeScript and JavaScript. */
export function libraryExample() {
  const [, code] = /```ts\n(.*?)```/s.exec(
    readFileSync(join(PACKAGE_ROOT, 'docs/guides/library.md'), 'utf8'),
  );
  return code;
}

/** Runs a program that has the built package installed, until it ends by itself. Gives all that it printed. */
export async function runConsumer(code: string, cwd: string, env: Record<string, string> = {}) {
  const { root } = scratchProject({ 'program.mjs': code });
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(PACKAGE_ROOT, join(root, 'node_modules/trino-ldk'));
  return (
    await execa(process.execPath, [join(root, 'program.mjs')], { cwd, env, all: true, timeout: 200_000 })
  ).all;
}
