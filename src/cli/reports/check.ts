import { onGateway } from '../../core/command-text.ts';
import { formatPlace } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import { type CheckResult, isFailure } from '../../workflows/check/check.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';

export interface CheckReport {
  readonly results: readonly CheckResult[];
  /** What `--fix` mended. */
  readonly fixed: readonly CheckResult[] | undefined;
  readonly strict: boolean;
  readonly gateway?: string | undefined;
}

const COLOURS = { pass: 'green', warn: 'yellow', fail: 'red', skip: 'dim' } as const;
const INDENT = ' '.repeat(8);

export function checkText(report: CheckReport): string {
  const { results, fixed = [] } = report;
  const width = Math.max(...results.map(({ rule }) => rule.length));
  const groups = [...new Set(results.map(({ group }) => group))].flatMap((group) => [
    paint('bold', group),
    ...groupLines(
      results.filter((result) => result.group === group),
      width,
    ),
    '',
  ]);
  const mended = fixed.map(
    ({ rule, place }) =>
      `${paint('green', 'Fixed')} ${rule}${place ? ` in ${printable(formatPlace(place))}` : ''}`,
  );
  return [...groups, ...mended, ...summaryLines(report)].join('\n');
}

export function summaryLines({ results, strict, gateway }: CheckReport): string[] {
  const total = (status: CheckResult['status']): number =>
    results.filter((result) => result.status === status).length;
  const fixable = results.filter(({ repairs }) => repairs?.length).length;
  const onlyStrict = results.filter((result) => isFailure(result, strict) && result.status !== 'fail').length;
  return [
    `${total('pass')} passed, ${count(total('warn'), 'warning')}, ${total('fail')} failed, ${total('skip')} skipped.`,
    ...(onlyStrict > 0
      ? [
          `--strict fails on ${count(onlyStrict, 'warning or live rule', 'warnings or live rules')} that could not run.`,
        ]
      : []),
    ...(fixable > 0 ? [onGateway(`\`ldk check --fix\` can try to mend ${fixable}.`, gateway)] : []),
  ];
}

/** Rules that are skipped for one reason share a line, so that a cluster that is down does not fill the screen. */
function groupLines(results: readonly CheckResult[], width: number): string[] {
  return results.flatMap((result) => {
    const { status, rule, place, fix } = result;
    const alike =
      status === 'skip'
        ? results.filter((other) => other.status === 'skip' && other.message === result.message)
        : [result];
    if (alike[0] !== result) return [];
    const message = printable(result.message).replaceAll('\n', `\n${INDENT}`);
    const head = `  ${paint(COLOURS[status], status)}  ${rule.padEnd(width)}  ${status === 'skip' ? paint('dim', message) : message}`;
    const others = alike.slice(1).map((other) => other.rule);
    return [
      head,
      ...(others.length > 0 ? [paint('dim', `${INDENT}also ${others.join(', ')}`)] : []),
      ...(place ? [`${INDENT}at ${paint('cyan', printable(formatPlace(place)))}`] : []),
      ...(fix ? [`${INDENT}${paint(status === 'skip' ? 'dim' : 'green', 'Fix:')} ${printable(fix)}`] : []),
    ];
  });
}
