import { count } from '../../core/words.ts';
import type { CheckResult } from '../check/check.ts';
import { tableSection } from '../diff/describe.ts';
import type { Report } from '../diff/report.ts';
import type { TableDiff } from '../diff/tables.ts';
import { NOT_REACHED, type RehearsedModel } from './compare.ts';
import type { Rehearsal } from './rehearse.ts';

type Finding = Omit<CheckResult, 'group' | 'rule'>;

export const REHEARSAL = { group: 'Rehearsal', rule: 'rehearsal' };
const LABELS = { before: 'ldk', after: 'SQLMesh' };

/** A result for each model that is not the same under both engines, and one for all that are. */
export function rehearsalResults({ version, models, error, spared }: Rehearsal): CheckResult[] {
  const same = models.filter(({ status }) => status === 'same' || status === 'retyped').length;
  const findings: (Finding | false)[] = [
    error !== undefined && {
      status: 'fail',
      message: `SQLMesh's plan fails: ${error}`,
      fix: '`ldk up --engine sqlmesh` shows all of its output.',
    },
    ...models.map((each) => {
      const finding = findingOf(each);
      return finding && { ...finding, place: each.place };
    }),
    spared.length > 0 && {
      status: 'skip',
      message: `Both builds left out the project's statements that would change ${spared.join(', ')}.`,
    },
    (same > 0 || models.length === 0) && {
      status: 'pass',
      message: `SQLMesh ${version} gives the same rows for ${same} of ${count(models.length, 'model')}.`,
    },
  ];
  return findings.flatMap((finding) => (finding ? { ...REHEARSAL, ...finding } : []));
}

/** The rows of the models where differences begin. Undefined if there are none. */
export function describeRehearsal({ models }: Rehearsal): Report | undefined {
  const sections = models.flatMap((each) =>
    each.status === 'different' && each.causes.length === 0
      ? [{ title: { text: each.model }, ...tableSection(each.diff, LABELS) }]
      : [],
  );
  const summary = "Added rows are only in SQLMesh's table, and removed rows only in ldk's.";
  return sections.length > 0 ? { title: ["SQLMesh's build against ldk's"], sections, summary } : undefined;
}

function findingOf(each: RehearsedModel): Finding | false {
  const { model, status } = each;
  const causes = each.causes.join(', ');
  if (status === 'same' || (status === 'retyped' && causes)) return false;
  if (status === 'failed')
    return { status: 'fail', message: `${model} could not be compared: ${each.error}` };
  if (status === 'unbuilt') {
    const { ldk, sqlmesh } = each;
    if (sqlmesh === NOT_REACHED && !ldk) return false;
    const subject = ldk && sqlmesh ? 'Neither engine can' : `${ldk ? 'ldk' : 'SQLMesh'} cannot`;
    if (causes)
      return { status: 'fail', message: `${subject} build ${model}, which is downstream of ${causes}.` };
    const reasons = [ldk && `ldk: ${ldk}`, sqlmesh && `SQLMesh: ${sqlmesh}`].filter(Boolean);
    return { status: 'fail', message: [`${subject} build ${model}.`, ...reasons].join('\n') };
  }
  if (status === 'retyped') {
    const types = each.diff.columns.retyped.map(
      ({ name, before, after }) => `${name} is ${after}, not ${before}`,
    );
    return {
      status: 'warn',
      message: `${model} has the same rows, but under SQLMesh ${types.join('; ')}.`,
      fix: 'Cast each such column, or declare it in `columns`.',
    };
  }
  const message = `${model} differs under SQLMesh: ${differences(each.diff)}.`;
  if (causes) return { status: 'fail', message: `${message} It is downstream of ${causes}.` };
  return {
    status: 'fail',
    message,
    fix: 'See its rows in the diff, and the warnings about its file. A model that reads the clock or random values always differs.',
  };
}

function differences({ rows, columns }: TableDiff): string {
  const names = (list: readonly { readonly name: string }[]): string =>
    list.map(({ name }) => name).join(', ');
  return [
    rows.changed > 0 && `${count(rows.changed, 'row')} changed in ${names(columns.changed)}`,
    rows.added > 0 && `${count(rows.added, 'row')} added`,
    rows.removed > 0 && `${count(rows.removed, 'row')} removed`,
    columns.added.length > 0 && `it also has ${names(columns.added)}`,
    columns.dropped.length > 0 && `it lacks ${names(columns.dropped)}`,
  ]
    .filter(Boolean)
    .join('; ');
}
