import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { type Files, newProject } from './project-folder.ts';

/** A folder with these files, which goes when the test ends. */
export function scratchProject(files: Files = {}) {
  const project = newProject(files);
  onTestFinished(() => rmSync(project.root, { recursive: true, force: true }));
  return project;
}

/** Sets a variable until the test ends. */
export function setVariable(name: string, value: string | undefined) {
  vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Leaves only these shell scripts on the PATH. They themselves can use the usual commands. */
export function onlyCommands(scripts: Record<string, string>) {
  const bin = scratchProject();
  for (const [name, script] of Object.entries(scripts)) {
    bin.write({ [name]: `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n` });
    chmodSync(join(bin.root, name), 0o755);
  }
  setVariable('PATH', bin.root);
}
