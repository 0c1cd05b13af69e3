import { toSql } from '../../../core/sql/print.ts';
import { renderSql } from '../../../core/sql/render.ts';
import { type Filter, identityOf } from './filters.ts';
import { printTerm, type Term } from './terms.ts';
import { TRIAL_EXECUTION_TIME, type Trial, type TrialBatch } from './trial.ts';

/** Right for a value `v` of any type, if the time column is `v`, its day, or not made from it. */
const FORMS = ['v >= @start_dt', 'v < @end_dt', 'v >= @start_dtntz', 'v < @end_dtntz'];
const DAYS = ['date(v)', 'CAST(v AS DATE)'];

/** Whether the filter is one of the usual right ones, which spares a run the questions to Trino. */
export function isStandard(
  trial: Trial,
  { select, layers: [value], conditions }: Filter,
  times: readonly Term[],
  timeType: string | undefined,
): boolean {
  const identity = identityOf(trial, value, select);
  const shapeOf = (term: Term, { texts }: TrialBatch): string =>
    bare(printTerm(term, texts, (each) => (identityOf(trial, each, select) === identity ? 'v' : undefined)));
  const timeShapes = times.map((term) => shapeOf(term, trial.batches[0]));
  if (!timeShapes.every((shape) => ['v', ...DAYS].map(bare).includes(shape))) return false;
  const days =
    timeShapes.length === 1 && timeShapes[0] === 'v' && timeType === 'date' ? [...DAYS, 'v'] : DAYS;
  const forms = [
    ...FORMS,
    ...days.flatMap((day) => [
      `${day} BETWEEN @start_date AND @end_date`,
      `${day} >= @start_date`,
      `${day} <= @end_date`,
    ]),
  ];
  return trial.batches.every((window) => {
    const context = {
      stage: 'evaluating',
      executionTime: TRIAL_EXECUTION_TIME,
      window,
      variables: {},
      bindings: {},
      definitions: [],
    } as const;
    const right = forms.map((text) =>
      bare(toSql(renderSql({ text, place: { file: '', line: 1, column: 1 } }, context)).text),
    );
    return conditions.every(({ term }) => right.includes(shapeOf(term, window)));
  });
}

function bare(text: string): string {
  return text.replace(/\s/g, '').toLowerCase();
}
