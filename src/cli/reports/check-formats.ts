import { isAbsolute, join } from 'node:path';
import { type CheckResult, isFailure, titleOf } from '../../workflows/check/check.ts';
import { printable } from '../terminal/printable.ts';
import { type CheckReport, summaryLines } from './check.ts';

export function checkJson({ results, fixed, strict }: CheckReport): object {
  const plain = ({ rule, status, message, place, fix }: CheckResult): object => ({
    rule,
    status,
    message,
    file: place?.file ?? null,
    line: place?.line ?? null,
    fix: fix ?? null,
  });
  return {
    ok: !results.some((result) => isFailure(result, strict)),
    results: results.map(plain),
    ...(fixed && { fixed: fixed.map(plain) }),
  };
}

/** A suite for each group. JUnit has no warnings: one is a passing case with output, or under `--strict` a failure. */
export function junitText(
  { results, strict }: Pick<CheckReport, 'results' | 'strict'>,
  name: string = 'ldk check',
): string {
  const counts = (cases: readonly CheckResult[]): string => {
    const failures = cases.filter((result) => isFailure(result, strict));
    const skipped = cases.filter((result) => result.status === 'skip' && !isFailure(result, strict));
    return `tests="${cases.length}" failures="${failures.length}" skipped="${skipped.length}"`;
  };
  const suites = [...new Set(results.map(({ group }) => group))].flatMap((group) => {
    const cases = results.filter((result) => result.group === group);
    return [
      `  <testsuite name="${xml(group)}" ${counts(cases)}>`,
      ...cases.map((result) => `    ${testCase(result, strict)}`),
      '  </testsuite>',
    ];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${name}" ${counts(results)}>`,
    ...suites,
    '</testsuites>',
  ].join('\n');
}

/** Workflow commands, which GitHub shows on the lines of a pull request. `folder` leads from the repository to the project. */
export function githubText(report: CheckReport, folder: string): string {
  const commands = report.results.flatMap((result) => {
    const { status, rule, place } = result;
    const level = isFailure(result, report.strict) ? 'error' : status === 'warn' ? 'warning' : undefined;
    if (!level) return [];
    const file =
      place && (isAbsolute(place.file) ? place.file : join(folder, place.file)).replaceAll('\\', '/');
    const properties = Object.entries({ file, line: place?.line, title: rule })
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => `${key}=${githubEscape(String(value), /[%\r\n:,]/g)}`);
    return [`::${level} ${properties.join(',')}::${githubEscape(withFix(result), /[%\r\n]/g)}`];
  });
  return [...commands, ...summaryLines(report)].join('\n');
}

function testCase(result: CheckResult, strict: boolean): string {
  const { group, status, message, place } = result;
  const where = place ? ` file="${xml(place.file)}"${place.line ? ` line="${place.line}"` : ''}` : '';
  const inner = isFailure(result, strict)
    ? `<failure type="${status}" message="${xml(message)}">${xml(withFix(result))}</failure>`
    : status === 'skip'
      ? `<skipped message="${xml(message)}"/>`
      : `<system-out>${status === 'warn' ? 'Warning: ' : ''}${xml(withFix(result))}</system-out>`;
  return `<testcase classname="${xml(group)}" name="${xml(titleOf(result))}"${where}>${inner}</testcase>`;
}

function withFix({ message, fix }: CheckResult): string {
  return fix ? `${message}\nFix: ${fix}` : message;
}

/** For text and attributes alike. XML cannot hold most control characters at all, so they are spelled out. */
function xml(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, '\uFFFD')
    .replace(/[&<>"'\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function githubEscape(text: string, special: RegExp): string {
  return text.replace(special, encodeURIComponent);
}
