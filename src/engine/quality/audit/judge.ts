import { plainNumber } from '../../../core/fraction.ts';
import { QueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { valueText } from '../../../core/trino/value-text.ts';
import { count } from '../../../core/words.ts';
import { fieldsOf, measure, type ProbeRun, type Reading } from '../probe.ts';
import type { QualityResult } from '../result.ts';
import { SAMPLE_ROWS, sampleOf } from '../sample.ts';
import type { CompiledAudit } from './compile.ts';
import type { AuditTest } from './test.ts';

type Finding = Pick<QualityResult, 'message' | 'value' | 'sample' | 'place'> & { readonly bad: boolean };

/** One statement for all the verdicts, and one more for the sample of each audit that fails. */
export async function judgeAudits(
  run: ProbeRun,
  audits: readonly CompiledAudit[],
  about: Pick<QualityResult, 'model' | 'checkedAt'>,
): Promise<QualityResult[]> {
  const readings = await measure(
    run,
    audits.map(({ test }) => test.probe),
  );
  const results: QualityResult[] = [];
  for (const [index, { name, place, blocking, test }] of audits.entries()) {
    const reading = readings[index] ?? null;
    const { bad, ...finding } = await interpret(run.trino, test, reading);
    const failure = blocking || reading instanceof QueryError ? 'fail' : 'warn';
    results.push({
      kind: 'audit',
      ...about,
      name,
      status: bad ? failure : 'pass',
      blocking,
      place,
      ...finding,
    });
  }
  return results;
}

async function interpret(trino: Trino, test: AuditTest, reading: Reading): Promise<Finding> {
  if (reading instanceof QueryError) {
    return {
      bad: true,
      message: `could not run: ${reading.message}`,
      ...(reading.place && { place: reading.place }),
    };
  }
  if ('statistic' in test) {
    const [statistic = null, bad] = fieldsOf(reading);
    if (statistic === null) return { bad: false, message: `too few values for a ${test.statistic}` };
    const value = plainNumber(valueText(statistic));
    return { bad: bad === true, message: `the ${test.statistic} is ${value}`, value };
  }
  const offenders = reading as bigint;
  const finding = { bad: offenders > 0n, message: count(offenders, test.noun), value: String(offenders) };
  return finding.bad ? { ...finding, ...(await sampleOf(trino, test.offenders, SAMPLE_ROWS)) } : finding;
}
