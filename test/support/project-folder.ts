import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { connectLocal } from '../../src/cluster/connect.ts';

export const PACKAGE_ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const LDK = join(PACKAGE_ROOT, 'dist', 'cli', 'main.js');

export type Files = Record<string, string | Uint8Array>;
export type TestProject = ReturnType<typeof projectAt>;

/** A new folder with these files. It has no cluster until a test runs `up`. */
export function newProject(files: Files = {}) {
  const project = projectAt(
    realpathSync(mkdtempSync(join(process.env.LDK_TEST_DIR ?? tmpdir(), 'project-'))),
  );
  project.write(files);
  return project;
}

/** Drives the built command in a project's folder, with `env` over the test's own variables. */
export function projectAt(root: string, env: Record<string, string | undefined> = {}) {
  // Node would read the extra certificates at every start, and no command under test needs them.
  const options = {
    cwd: root,
    env: { NODE_EXTRA_CA_CERTS: undefined, ...env },
    reject: false,
    stdin: 'ignore',
  } as const;
  return {
    root,
    write(files: Files) {
      for (const [path, content] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), content);
      }
    },
    remove(path: string) {
      rmSync(join(root, path), { recursive: true });
    },
    /** Never throws for a failed command. */
    async ldk(...args: string[]) {
      const { exitCode, stdout, stderr } = await execa(process.execPath, [LDK, ...args], options);
      return { exitCode, stdout, stderr };
    },
    /** An execa subprocess, to signal, to write to, or to read while it runs. */
    spawn(...args: string[]) {
      return execa(process.execPath, [LDK, ...args], { ...options, stdin: 'pipe' });
    },
    async rows(statement: string) {
      const { trino } = await connectLocal(root, { signal: AbortSignal.timeout(120_000) });
      return (await trino.query(statement)).rows;
    },
  };
}
