import { count } from '../../core/words.ts';
import { titleOf } from '../../workflows/check/check.ts';
import { type Finding, STAGES } from '../../workflows/ci/findings.ts';
import type { Verdict } from '../../workflows/ci/gate.ts';
import { describeEnvironments } from '../../workflows/diff/describe.ts';
import type { Report } from '../../workflows/diff/report.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';
import { STATUSES, tally } from './audit.ts';
import { diffText } from './diff.ts';
import { diffMarkdown, markdown } from './diff-markdown.ts';

/** With a diff of the greatest length, the summary stays far below GitHub's limit for a step. */
const MOST_FINDINGS = 50;
const LONGEST_MESSAGE = 4_000;

export function hasPassed({ findings }: Verdict): boolean {
  return findings.every(({ status }) => status !== 'fail');
}

export function ciJson(verdict: Verdict): object {
  const { base = null, findings, diff = null } = verdict;
  const results = findings.map(({ group, rule, status, message, place, fix = null }) => ({
    stage: group,
    name: rule,
    status,
    message,
    file: place?.file ?? null,
    line: place?.line ?? null,
    fix,
  }));
  return { ok: hasPassed(verdict), base, results, diff };
}

export function ciText(verdict: Verdict, files: Readonly<Record<string, string>>): string {
  const marked = (status: Finding['status'], text: string): string =>
    `${paint(STATUSES[status].colour, STATUSES[status].mark)} ${printable(text)}`;
  const diff = diffReport(verdict);
  return [
    ...(diff ? [diffText(diff), ''] : []),
    ...faultsIn(verdict).flatMap((finding) => [
      marked(finding.status, `${finding.group}: ${titleOf(finding)}`),
      ...bodyOf(finding)
        .split('\n')
        .map((line) => `    ${line}`),
      '',
    ]),
    ...stagesOf(verdict).map(({ stage, status, result }) => marked(status, `${stage}: ${result}`)),
    `${hasPassed(verdict) ? 'Passed' : 'Failed'}. The reports are ${Object.values(files).join(' and ')}.`,
  ].join('\n');
}

export function ciMarkdown(verdict: Verdict): string {
  const faults = faultsIn(verdict);
  const diff = diffReport(verdict);
  const rows = stagesOf(verdict).map(
    ({ stage, status, result }) => `| ${STATUSES[status].mark} ${stage} | ${result} |`,
  );
  return [
    `## ldk ci ${hasPassed(verdict) ? 'passed' : 'failed'}`,
    ['| Stage | Result |', '| --- | --- |', ...rows].join('\n'),
    ...faults.slice(0, MOST_FINDINGS).flatMap((finding) => [
      `#### ${STATUSES[finding.status].mark} ${finding.group}: ${markdown({ text: titleOf(finding) })}`,
      // An indented block needs no escapes, and no text can end it.
      bodyOf(finding).slice(0, LONGEST_MESSAGE).replace(/^/gm, '    '),
    ]),
    ...(faults.length > MOST_FINDINGS
      ? [`The JUnit report has ${count(faults.length - MOST_FINDINGS, 'more finding')}.`]
      : []),
    ...(diff ? [diffMarkdown(diff)] : []),
  ].join('\n\n');
}

function stagesOf({ findings }: Verdict): { stage: string; status: Finding['status']; result: string }[] {
  return STAGES.map((stage) => {
    const own = findings.filter(({ group }) => group === stage);
    const worst = (['fail', 'warn', 'pass'] as const).find((status) =>
      own.some((each) => each.status === status),
    );
    return { stage, status: worst ?? 'skip', result: tally(own) || 'not run' };
  });
}

/** The failures, and then the warnings. */
function faultsIn({ findings }: Verdict): Finding[] {
  return ['fail', 'warn'].flatMap((wanted) => findings.filter(({ status }) => status === wanted));
}

function bodyOf({ message, fix }: Finding): string {
  return printable(fix ? `${message}\nFix: ${fix}` : message);
}

/** The reader knows the base by its git name, and not as the environment that held it. */
function diffReport({ base, diff }: Verdict): Report | undefined {
  return base && diff && describeEnvironments({ ...diff, before: base.ref, after: 'this change' });
}
