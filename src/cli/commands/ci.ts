import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { checkClusterFlags } from '../../cluster/flags.ts';
import { makeStateFolderFor } from '../../core/state-folder.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { runGate } from '../../workflows/ci/gate.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { junitText } from '../reports/check-formats.ts';
import { ciJson, ciMarkdown, ciText, hasPassed } from '../reports/ci.ts';
import { showPlan } from '../show-plan.ts';

const JUNIT_FILE = '.state/ci/junit.xml';
const SUMMARY_FILE = '.state/ci/summary.md';

export const declaration = {
  usage: 'ci',
  summary:
    'Check, test, build, audit and diff a change on a cluster of its own; exits 1 if it must not be merged',
  options: [
    {
      flags: '--base <ref>',
      help: 'the git branch, tag or commit to compare with (default: the main branch)',
    },
    { flags: '--junit <file>', help: `where to write the JUnit report (default: ${JUNIT_FILE})` },
    { flags: '--summary <file>', help: `where to write the Markdown summary (default: ${SUMMARY_FILE})` },
    { flags: '--strict', help: 'also fail on the warnings of the check' },
    {
      flags: '--workers <count>',
      help: 'how many workers (default: 0, so the coordinator does the work)',
      type: 'integer',
    },
    common.runtime,
    common.executionTime,
    ...common.allowOptions,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const { workers = 0, runtime, strict = false } = options;
  const clock = clockFrom(options);
  checkClusterFlags(options);
  const root = findProjectRoot(context.dir);
  const files = {
    junit: options.junit ? resolve(context.dir, options.junit) : join(root, JUNIT_FILE),
    summary: options.summary ? resolve(context.dir, options.summary) : join(root, SUMMARY_FILE),
  };
  // Emptied now, so that a bad path fails at once, and an interrupted run leaves no earlier verdict.
  for (const path of Object.values(files)) {
    await makeStateFolderFor(root, path);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, '');
  }
  const verdict = await runGate({
    ...options,
    ...connectOptions(context),
    root,
    ldk: process.argv[1] ?? '',
    // A CI system gives an empty name where there is no pull request.
    ref: options.base || undefined,
    flags: { workers, runtime },
    clock,
    strict,
    progress: context.progress,
    onPlan: (plan) => showPlan(context, plan),
  });
  await writeFile(files.junit, `${junitText({ results: verdict.findings, strict: false }, 'ldk ci')}\n`);
  await writeFile(files.summary, `${ciMarkdown(verdict)}\n`);
  return { text: ciText(verdict, files), json: { ...ciJson(verdict), files }, failed: !hasPassed(verdict) };
}
