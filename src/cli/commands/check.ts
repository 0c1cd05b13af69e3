import { relative } from 'node:path';
import { type CheckResult, isFailure, runChecks } from '../../check/check.ts';
import type { CheckRequest } from '../../check/facts.ts';
import { applyRepairs } from '../../check/repair.ts';
import { GROUPS, unknownRule } from '../../check/rules.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { checkJson, githubText, junitText } from '../check-formats.ts';
import { checkText } from '../check-report.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import { clockFrom } from '../model-options.ts';

interface Options {
  readonly strict?: boolean;
  readonly fix?: boolean;
  readonly live: boolean;
  readonly skip?: readonly string[];
  readonly format?: 'text' | 'json' | 'junit' | 'github';
  readonly engine?: CheckRequest['engine'];
  readonly executionTime?: string;
}

/** One repair can uncover another, as a corrected key does the values under it. */
const MOST_ROUNDS = 3;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const { strict = false, live, engine, format = 'text' } = options;
  const skipped = (options.skip ?? []).flatMap((list) => list.match(/[^,\s]+/g) ?? []);
  const misnamed = skipped.map((name) => unknownRule(name)).find(Boolean);
  if (misnamed) throw misnamed;
  const root = findProjectRoot(context.dir);
  const request = { root, now: clockFrom(options).executionTime, live, engine, ...connectOptions(context) };
  const fixed = options.fix ? await repair(request, skipped) : undefined;
  const results = await runChecks(request, skipped);
  context.signal.throwIfAborted();
  const report = { results, fixed, strict };
  const json = checkJson(report);
  const text = {
    text: () => checkText(report),
    json: () => JSON.stringify(json, undefined, 2),
    junit: () => junitText(report),
    // GitHub finds a file from the top of the repository.
    github: () => githubText(report, relative(process.env.GITHUB_WORKSPACE ?? process.cwd(), root)),
  }[format]();
  return { text, json, failed: results.some((result) => isFailure(result, strict)) };
}

async function repair(request: CheckRequest, skipped: readonly string[]): Promise<CheckResult[]> {
  const slow = (GROUPS.Machine ?? []).map(({ name }) => name);
  const fixed: CheckResult[] = [];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const mended = applyRepairs(
      request.root,
      await runChecks({ ...request, live: false }, [...skipped, ...slow]),
    );
    if (mended.length === 0) break;
    fixed.push(...mended);
  }
  return fixed;
}
