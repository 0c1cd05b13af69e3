import type { UserError } from '../../core/errors.ts';
import { isQueryLink } from '../../core/trino/query-error.ts';
import type { CurrentQuality } from '../../engine/current-quality.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { sampleLines } from '../../engine/quality/sample.ts';
import type { UnitTestResult } from '../../engine/quality/unit-tests.ts';
import type { CheckResult } from '../check/check.ts';

export const STAGES = ['Start', 'Unit tests', 'Build', 'Check', 'Audits and dq rules', 'Diff'] as const;

export type Stage = (typeof STAGES)[number];

/** One verdict of the gate. `rule` names what was judged. */
export interface Finding extends CheckResult {
  readonly group: Stage;
}

export function errorFinding(
  group: Stage,
  rule: string,
  { message, details, place, fix }: UserError,
): Finding {
  const lines = [message, ...details.filter((line) => !isQueryLink(line))];
  return { group, rule, status: 'fail', message: lines.join('\n'), place, fix };
}

export function unitTestFinding({ name, place, failure }: UnitTestResult): Finding {
  const test = { group: 'Unit tests', rule: name, place } as const;
  if (!failure) return { ...test, status: 'pass', message: 'It gave the expected rows.' };
  const message = [failure.message, ...failure.details].join('\n');
  return { ...test, status: 'fail', message, place: failure.place, fix: failure.fix };
}

export function riskFinding({ model, type, what, place }: HistoryRisk): Finding {
  return {
    group: 'Build',
    rule: model,
    status: 'fail',
    message: `This change puts the model's history at risk: ${what}.`,
    place,
    fix: `Undo the edit, or accept it with --allow-${type}-model ${model}.`,
  };
}

/** A profile judges nothing, so it counts only if it could not be taken. */
export function qualityFindings({ results, notRun }: CurrentQuality): Finding[] {
  const group = 'Audits and dq rules';
  return [
    ...results
      .filter(({ kind, status }) => kind !== 'profile' || status !== 'pass')
      .map(({ model = 'standalone', kind, name, status, message, sample, place }): Finding => {
        const lines = [message, ...(sample ? sampleLines(sample) : [])];
        return { group, rule: `${model} ${kind} ${name}`, status, message: lines.join('\n'), place };
      }),
    ...notRun.map(
      ({ model = 'standalone', kind, name, canFail }): Finding => ({
        group,
        rule: `${model} ${kind} ${name}`,
        status: canFail ? 'fail' : 'skip',
        message: 'It has not run.',
      }),
    ),
  ];
}
