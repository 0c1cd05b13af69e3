import { UserError } from '../../../core/errors.ts';
import type { Interval } from '../../../core/sql/macro-context.ts';
import { QueryError } from '../../../core/trino/query-error.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { hasIndependentWindows, isIncremental } from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import { type TimeColumn, timeColumnOf } from '../../../project/models/write/time-column.ts';
import type { RenderSite } from '../../bindings.ts';
import type { Shape } from '../shapes.ts';
import {
  declaredEncoding,
  findSubject,
  liesInWindow,
  type Subject,
  type TimeSource,
  tryFilter,
} from './ask-trino.ts';
import { type Filter, filtersOf, identityOf, usesWindow } from './filters.ts';
import { type Evidence, findMiss, hasBothBounds, type Miss } from './judge.ts';
import { DAY, encodingOfType, probeTimes } from './probes.ts';
import { isStandard } from './standard-filters.ts';
import { inputsOf, outputTerms, printTerm, subterms, type Term, textOf, tokenIndexes } from './terms.ts';
import { stagingTrials, type Trial, trialOf } from './trial.ts';

const CLUSTER_FAULTS = /REMOTE|NODE|TRANSPORT|REQUESTS|QUEUE|EXCEEDED|MEMORY|CANCEL|KILLED|SERVER|ABANDONED/;

const ROUNDING =
  'date_format, format_datetime and a cast to TIMESTAMP round to milliseconds. date() and TIMESTAMP(6) do not.';

/** Throws the first of `windowFaults`. */
export async function requireWholeWindows(
  trino: Trino,
  model: Model,
  site: RenderSite,
  shape: Shape,
): Promise<void> {
  const [fault] = await windowFaults(trino, model, site, shape);
  if (fault) throw fault;
}

/** The filters by the time macros that would lose rows. Trino gives the types, and evaluates the conditions. */
export async function windowFaults(
  trino: Trino,
  model: Model,
  site: RenderSite,
  { columns, queried = columns }: Shape,
): Promise<UserError[]> {
  const column = timeColumnOf(model, columns);
  const trial = model.query && trialOf(model, site, column);
  const timeType = queried.find(({ name }) => name.toLowerCase() === column?.name)?.type;
  const faults = trial ? await trialFaults(trino, trial, column, timeType) : [];
  for (const staging of stagingTrials(model, site, column))
    faults.push(...(await trialFaults(trino, staging)));
  return faults;
}

async function trialFaults(
  trino: Trino,
  trial: Trial,
  column?: TimeColumn,
  timeType?: string,
): Promise<UserError[]> {
  const sources = column ? outputTerms(trial.query, column.name).map((term) => ({ column, term })) : [];
  const filters = filtersOf(trial);
  const faults: (UserError | undefined)[] = [];
  for (const filter of filters) {
    const times = sources.filter((source) => isMadeFrom(trial, source.term, filter));
    if (
      isStandard(
        trial,
        filter,
        times.map(({ term }) => term),
        sources.length === 1 ? timeType : undefined,
      )
    )
      continue;
    const others = filters.filter((other) => other !== filter);
    const isWindowed = ({ term }: TimeSource): boolean =>
      usesWindow(trial, term) ||
      others.some((other) => coversWindow(other) && isMadeFrom(trial, term, other));
    const isSecondary = sources.length > 0 && sources.every(isWindowed);
    const context = { filter, others, isBranch: sources.length > 1, isSecondary };
    faults.push(await filterFault(trino, trial, context, times[0]).catch(undecided));
  }
  const [only, other] = sources;
  if (only && !other && inputsOf(only.term).length === 0 && usesWindow(trial, only.term))
    faults.push(await timeColumnFault(trino, trial, only).catch(undecided));
  return faults.filter((fault) => fault !== undefined);
}

/** Whether the model's filters are known to be right without a cluster. */
export function hasStandardFilters(model: Model, site: RenderSite): boolean {
  const { kind } = model;
  const trial = model.query && trialOf(model, site, undefined);
  if (stagingTrials(model, site, undefined).length > 0) return false;
  if (!trial) return true;
  const terms = 'timeColumn' in kind ? outputTerms(trial.query, kind.timeColumn) : [];
  return (
    !terms.some((term) => usesWindow(trial, term)) &&
    filtersOf(trial).every((filter) =>
      isStandard(
        trial,
        filter,
        terms.filter((term) => isMadeFrom(trial, term, filter)),
        undefined,
      ),
    )
  );
}

/** Trino may refuse a condition that is taken out of its query. A fault of the cluster is no such answer. */
function undecided(error: unknown): undefined {
  if (error instanceof QueryError && !CLUSTER_FAULTS.test(error.errorName)) return undefined;
  throw error;
}

/** Whether it bounds its value on both sides, as `d = @start_date` does too. */
function coversWindow(filter: Filter): boolean {
  return hasBothBounds(filter) || isEquality(filter);
}

function isEquality({ conditions }: Filter): boolean {
  return conditions.every(({ node }) => node.source[node.children[0]?.end ?? -1]?.key === '=');
}

function isMadeFrom(trial: Trial, term: Term, { effect, select, layers: [value] }: Filter): boolean {
  const identity = identityOf(trial, value, select);
  const paths = new Set(inputsOf(term).map(({ path }) => path));
  return (
    effect === 'drops' &&
    !usesWindow(trial, term) &&
    paths.size === new Set(inputsOf(value).map(({ path }) => path)).size &&
    subterms(term).some((each) => identityOf(trial, each, select) === identity)
  );
}

async function filterFault(
  trino: Trino,
  trial: Trial,
  context: Pick<Evidence, 'filter' | 'others' | 'isBranch' | 'isSecondary'>,
  time: TimeSource | undefined,
): Promise<UserError | undefined> {
  const { filter } = context;
  const subject = await findSubject(trino, trial, filter, time);
  if (!subject || picksOneDay(trial, filter, subject)) return undefined;
  const times = probeTimes(trial.batches, trial.model.schedule.unit, subject.encoding.step);
  const outcomes = await tryFilter(trino, trial, filter, subject, time, times);
  const { kind, key } = trial.model;
  const clips = hasIndependentWindows(kind);
  const hasUnitBatches = isIncremental(kind) && kind.batchSize === 1;
  const miss = findMiss({ ...context, clips, hasUnitBatches, step: subject.encoding.step, times, outcomes });
  if (!miss) return undefined;
  const row = `a row with ${printTerm(subject.term, trial.batches[0].texts)} = ${subject.encoding.text(miss.time).replace('.000000', '')}`;
  const cause =
    miss.fault === 'loses'
      ? `does not cover its window: a batch for ${windowText(miss.window)} would leave out ${row}`
      : `rounds the window's end up: a batch for ${windowText(miss.window)} would take ${row}`;
  const mayBatch = !hasBothBounds(filter) && !hasUnitBatches && miss.window.end > trial.batches[0].end;
  return new UserError(`This filter of ${key} ${cause}.`, {
    code: 'window-filter',
    place: trial.placeOf(boundOf(trial, miss)),
    details: miss.fault === 'rounds up' || miss.time % 1000 === 999 ? [ROUNDING] : [],
    fix: `${rightFilter(trial, filter, subject, miss, time)}${mayBatch ? ', or give the kind `batch_size 1`' : ''}.`,
  });
}

/** `day = @end_date` in a model that loads one month at a time asks for the month's last day, and no other. */
function picksOneDay({ model: { kind, schedule } }: Trial, filter: Filter, { encoding }: Subject): boolean {
  return (
    isEquality(filter) &&
    encoding.step === DAY &&
    ['month', 'year'].includes(schedule.unit) &&
    isIncremental(kind) &&
    kind.batchSize === 1
  );
}

/** The token to point at: the condition's last time macro, unless that is defined elsewhere. */
function boundOf({ fromStart, fromEnd }: Trial, { condition: { node, term } }: Miss): number {
  const own = tokenIndexes(term).filter((index) => node.start <= index && index < node.end);
  return Math.max(node.start, ...own.filter((index) => fromStart.has(index) || fromEnd.has(index)));
}

function rightFilter(
  trial: Trial,
  { conditions }: Filter,
  { term, encoding, comparedType }: Subject,
  { condition: { node } }: Miss,
  time: TimeSource | undefined,
): string {
  const { texts } = trial.batches[0];
  const [left] = node.children;
  const isCompared =
    node.type === 'predicated' &&
    left &&
    ![...trial.fromStart, ...trial.fromEnd].some((index) => left.start <= index && index < left.end);
  const timeText = time ? printTerm(time.term, texts) : '';
  // A time column that is moved, rounded, or cut to more than a day, has other rows in a window than its source has.
  const isMoved =
    /[-+]|\bAT TIME ZONE\b|\bAS TIMESTAMP\b|timezone|date_add|format|unixtime|'(?:week|month|quarter|year)'/i.test(
      timeText,
    );
  const choices = [
    [isMoved && timeText, time && (encodingOfType(time.column.type) ?? declaredEncoding(time.column)).suffix],
    [isCompared && textOf(left), encodingOfType(comparedType)?.suffix],
    [printTerm(term, texts), encoding.suffix],
  ];
  const [value, suffix] = choices.find((choice) => choice.every(Boolean)) ?? [];
  // A filter that is open at one end must stay so: an SCD model would take the rows that it lost for deleted.
  const side = conditions.length === 1 && conditions[0]?.side;
  const [start, end] = [`@start_${suffix}`, `@end_${suffix}`];
  const range = side === '<' ? `<= ${end}` : side === '>' ? `>= ${start}` : `BETWEEN ${start} AND ${end}`;
  return value
    ? `Write ${value} ${range}`
    : `Filter with BETWEEN, and put ${encoding.step === DAY ? '@start_date and @end_date' : '@start_dt and @end_dt'} in the column's format`;
}

async function timeColumnFault(trino: Trino, trial: Trial, time: TimeSource): Promise<UserError | undefined> {
  if (await liesInWindow(trino, trial, time)) return undefined;
  const { name, type } = time.column;
  return new UserError(
    `The time column ${name} of ${trial.model.key} lies outside its window, so every row would be left out.`,
    {
      code: 'time-column',
      place: trial.placeOf(Math.min(...tokenIndexes(time.term))),
      fix: `Use @end_${encodingOfType(type)?.suffix ?? 'ds'} as it is. A cast of @end_dt to TIMESTAMP rounds up, into the next window.`,
    },
  );
}

function windowText({ start, end }: Interval): string {
  const [from, to, lastDay] = [start, end, end - 1].map((time) =>
    new Date(time).toISOString().slice(0, 16).replace('T', ' '),
  );
  if (!from?.endsWith('00:00') || !to?.endsWith('00:00')) return `${from} to ${to}`;
  return [...new Set([from.slice(0, 10), lastDay?.slice(0, 10)])].join(' to ');
}
