import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { writeStarter } from '../../../src/project/starter.ts';
import { runChecks } from '../../../src/workflows/check/check.ts';
import { applyRepairs } from '../../../src/workflows/check/repair.ts';
import { GROUPS } from '../../../src/workflows/check/rules.ts';
import { scratchProject } from '../../support/scratch-project.ts';

export const NOW = Date.UTC(2026, 5, 15);
export const MANIFEST = 'shop-deploy.yaml';
export const MACHINE_RULES = GROUPS.Machine.map(({ name }) => name);

/** For each file, its whole text, or pairs of what to find and what to put there. */
export type Edits = Record<string, string | [string | RegExp, string][]>;

/** The starter, with these edits. */
export function goodProject(edits: Edits = {}) {
  const project = scratchProject();
  writeStarter(
    project.root,
    { name: 'shop', workers: 2, catalogs: ['tpch'], runtime: 'native', port: undefined },
    NOW,
  );
  const read = (file: string) => readFileSync(join(project.root, file), 'utf8');
  for (const [file, edit] of Object.entries(edits)) {
    let text = typeof edit === 'string' ? edit : read(file);
    for (const [find, put] of typeof edit === 'string' ? [] : edit) {
      expect(text).toMatch(find);
      text = text.replace(find, put);
    }
    project.write({ [file]: text });
  }
  const check = (request = {}, skipped = MACHINE_RULES) =>
    runChecks(
      { root: project.root, now: NOW, live: false, signal: new AbortController().signal, ...request },
      skipped,
    );
  const faults = async () => (await check()).filter(({ status }) => status === 'warn' || status === 'fail');
  return {
    ...project,
    read,
    check,
    faults,
    /** Each warning and failure, as `status rule`. */
    findings: async () => (await faults()).map(({ status, rule }) => `${status} ${rule}`),
    fix: async () => applyRepairs(project.root, await check()),
  };
}

export interface Breakage {
  /** `status rule`: the only finding. */
  finding: string;
  edits: Edits;
  /** Text on the line that the finding points at, or the name of a file that it names whole. */
  at: string;
  /** What `--fix` leaves in that file. Absent where it must change nothing. */
  fixed?: string;
}

export async function expectBreakage({ finding, edits, at, fixed }: Breakage) {
  const project = goodProject(edits);
  const faults = await project.faults();
  expect(
    faults.map(({ status, rule }) => `${status} ${rule}`),
    faults.map(({ message }) => message).join('\n'),
  ).toEqual([finding]);
  const [{ place, fix }] = faults;
  const before = project.read(place.file);
  expect(place.line ? before.split('\n')[place.line - 1] : place.file).toContain(at);
  expect(fix).toBeTruthy();
  await project.fix();
  const after = project.read(place.file);
  if (fixed === undefined) return expect(after).toBe(before);
  expect(after).toContain(fixed);
  expect(after.match(/(#|--) .*/g)).toEqual(before.match(/(#|--) .*/g));
  expect(await project.findings()).toEqual([]);
}
