import { UserError } from '../../core/errors.ts';
import { isIdentifier } from '../../core/sql/grammar.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { insideList, splitAtCommas } from '../../core/sql/token-groups.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { count } from '../../core/words.ts';
import type { AuditUse } from '../../project/models/model.ts';
import type { Project } from '../../project/project.ts';
import { type AuditedTable, type AuditSetting, compileAudits, compileSampleAudits } from './audit/compile.ts';
import { judgeAudits } from './audit/judge.ts';
import { maskResults } from './mask-results.ts';
import { measure } from './probe.ts';
import type { CheckId, QualityResult } from './result.ts';
import { clip, sampleLines } from './sample.ts';
import { sourceOf } from './subject.ts';

/** Audits name the model by its public name. `resolve` says which rows that means, and where other models are. */
interface AuditRun extends AuditSetting {
  readonly trino: Trino;
  readonly model: AuditedTable;
}

/** Refuses an unknown audit or a bad argument, without Trino. */
export function checkAuditUses({ config, models, externalModels }: Project): void {
  for (const table of [...models, ...externalModels]) compileSampleAudits(table, config);
}

/** A model whose audits all pass costs one statement. An audit that Trino rejects fails, with Trino's reason. */
export async function runAudits(
  run: AuditRun,
  isDue: (check: CheckId) => boolean = () => true,
): Promise<QualityResult[]> {
  const { trino, model, moment, resolve } = run;
  const about = { model: model.key, checkedAt: moment.executionTime };
  const results = await judgeAudits(
    { trino, source: sourceOf(model.name, resolve) },
    compileAudits(model, run).filter(({ name }) => isDue({ kind: 'audit', model: model.key, name })),
    about,
  );
  return maskResults(results, run.config);
}

/** These take a column of any type. */
const UNTYPED_AUDITS = ['not_null', 'unique_values', 'unique_combination_of_columns'];

/** Whether it needs no `validateAudits`, since it only lists some of these columns. */
export function isSurelyValid(
  { name, custom, arguments: given }: AuditUse,
  columns: readonly Column[],
): boolean {
  if (custom || !UNTYPED_AUDITS.includes(name) || !given.columns || Object.keys(given).length > 1)
    return false;
  const names = new Set(columns.map((column) => column.name));
  return splitAtCommas(insideList(tokenize(given.columns))).every(
    ([token, more]) => isIdentifier(token) && !more && names.has(nameOf(token)),
  );
}

/** Has Trino check the audits' columns and types, and read nothing. */
export async function validateAudits(run: AuditRun): Promise<void> {
  const { trino, model, resolve } = run;
  const audits = compileAudits(model, run);
  const probes = audits.map(({ test }) => test.probe);
  const readings = await measure({ trino, source: sourceOf(model.name, resolve), analyseOnly: true }, probes);
  for (const [index, audit] of audits.entries()) {
    const error = readings[index];
    if (!(error instanceof QueryError)) continue;
    throw new UserError(`The audit ${audit.name} of ${model.key} cannot run: ${error.message}`, {
      code: 'audit',
      fix: error.fix,
      place: error.place ?? audit.place,
      details: error.details,
      cause: error,
    });
  }
}

/** A name lists the audit's columns, of which there may be thousands. */
const SHOWN_NAME_LENGTH = 200;

export function auditFailure(results: readonly QualityResult[]): UserError | undefined {
  const failures = results.filter(({ blocking, status }) => blocking && status === 'fail');
  const [first] = failures;
  if (!first) return undefined;
  const models = [...new Set(failures.map(({ model }) => model))].join(', ');
  const subject =
    failures.length === 1
      ? `The audit ${clip(first.name, SHOWN_NAME_LENGTH)}`
      : count(failures.length, 'audit');
  return new UserError(`${subject} failed on ${models}.`, {
    code: 'audit-failed',
    place: first.place,
    details: failures.flatMap(({ name, message, sample }) => [
      `${clip(name, SHOWN_NAME_LENGTH)}: ${message}`,
      ...(sample ? sampleLines(sample) : []).map((line) => `  ${line}`),
    ]),
    fix: 'Correct the data, the query or the audit. To publish such rows with a warning, give the audit blocking := false.',
  });
}
