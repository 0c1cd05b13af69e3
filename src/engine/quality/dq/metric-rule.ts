import { type Place, UserError } from '../../../core/errors.ts';
import {
  add,
  type Fraction,
  fraction,
  fractionText,
  parseFraction,
  percentage,
  plainNumber,
  subtract,
} from '../../../core/fraction.ts';
import { type SqlTemplate, sql } from '../../../core/sql/fragment.ts';
import { tokenize } from '../../../core/sql/lexer.ts';
import { splitAtCommas } from '../../../core/sql/token-groups.ts';
import { sliceTemplate } from '../../../core/sql/tokens.ts';
import type { Value } from '../../../core/trino/trino.ts';
import { valueText } from '../../../core/trino/value-text.ts';
import { count, didYouMean } from '../../../core/words.ts';
import { fieldsOf } from '../probe.ts';
import { KEPT_RESULTS, type QualityResult } from '../result.ts';
import { expectedRange, LEAST_RUNS, offsetFrom } from './anomaly.ts';
import { type Baseline, readBaseline, valuesOf } from './change.ts';
import { type Limits, readLimits } from './limits.ts';
import { METRICS, type Metric, withRowCount } from './metrics.ts';
import { nearestOf, notSupported, type Planner, type Verdict } from './rule.ts';
import { allowOnly, type Settings } from './settings.ts';

/** `[change … for] metric[(arguments)] [threshold]`, with single spaces. */
const LINE = /^(?:change ((?:\w+ )*?)for )?((\w+)(?: ?\((.*)\))?) ?((?:[<>=!]|not between|between).*)?$/i;

/** The second is Soda's older spelling. */
const ANOMALY = /^anomaly (?:detection for (.*)|score for (.*?) ?< ?default)$/i;

/** How a rule reads and judges what its probe measured. */
interface Criterion {
  /** The metric and its arguments, as written. */
  readonly call: string;
  readonly form: 'number' | 'share' | 'age';
  /** An anomaly rule has none, and goes by its history alone. */
  readonly limits: Limits | undefined;
  /** With one, the limits apply to the change from it. */
  readonly baseline: Baseline | undefined;
  /** Whether that change is a percentage. */
  readonly relative: boolean;
}

const QUERY_RULES = ['failed rows', 'group by', 'group evolution'];
const SHOWN_PLACES = 4;
const STORED_PLACES = 12;

export function readMetricRule(line: string, settings: Settings, place: Required<Place>): Planner {
  const watched = ANOMALY.exec(line)?.slice(1).join('');
  const [, change, call, written = '', list = '', threshold = ''] = LINE.exec(watched ?? line) ?? [];
  const name = written.toLowerCase();
  const metric = METRICS.get(name);
  if (!call || !metric) throw unknownRule(watched ?? line, place);
  if (watched && (change !== undefined || threshold || settings.has('warn') || settings.has('fail'))) {
    throw new UserError('Anomaly detection takes a metric alone, and finds its own thresholds.', {
      code: 'dq-rule',
      fix: `Write anomaly detection for ${call}. To only warn, add severity: warning.`,
      place,
    });
  }
  const baseline = change === undefined ? undefined : baselineFor(change.toLowerCase(), place);
  const limits = watched
    ? undefined
    : readLimits(threshold, settings, name === 'freshness' ? 'duration' : 'number', place);
  const asShare = name.endsWith('_percent') || (limits?.percent && !baseline);
  if (asShare && !metric.isShare) {
    throw new UserError(`${call} is not a share of the rows, so its threshold cannot be a percentage.`, {
      code: 'dq-rule',
      fix: `Remove the % sign, or write change for ${call} to compare with the previous run.`,
      place,
    });
  }
  allowOnly(settings, metric.settings ?? []);
  const templates = splitArguments({ text: list, place });
  const relative = limits?.percent || /percent/i.test(change ?? '');
  const form = name === 'freshness' ? 'age' : asShare ? 'share' : 'number';
  const criterion: Criterion = { call, form, limits, baseline, relative };
  return ({ subject, executionTime, toSql }) => {
    const args = templates.map(toSql).map((arg) => (/^[\w.*"]+$/.test(arg.text) ? arg : sql`(${arg})`));
    const fits = args.length >= metric.arity[0] && args.length <= metric.arity[1];
    const measurement =
      fits && metric.measure({ subject, args, column: args[0] ?? sql``, settings, executionTime, place });
    if (!measurement) throw badArguments(name, metric, place);
    return {
      probe: asShare ? withRowCount(measurement.probe, subject) : measurement.probe,
      offenders: measurement.offenders,
      usesHistory: baseline !== undefined || !limits,
      judge: (measured, past) => judgeMetric(criterion, measured, past, executionTime),
    };
  };
}

function judgeMetric(
  { call, form, limits, baseline, relative }: Criterion,
  measured: Value,
  past: readonly QualityResult[],
  executionTime: number,
): Verdict {
  const value = form === 'share' ? shareText(measured) : plainNumber(valueText(measured));
  const number = parseFraction(value);
  if (!number)
    return { status: 'fail', message: `${call} is ${measured === null ? 'NULL' : value}, not a number` };
  const shown = { number: value, share: percentText(number), age: ageText(Number(value)) }[form];
  const stated = `${call} is ${shown}`;
  if (!limits) return { ...judgeAnomaly(number, valuesOf(past), stated), value };
  if (!baseline) return { ...judged(limits, number, stated), value };

  const kept = { value, ...baseline.keep?.(past, executionTime, value) };
  const before = baseline.of(past, executionTime);
  if (!before)
    return { status: 'skip', message: `${stated}; no history yet for ${baseline.description}`, ...kept };
  const difference = subtract(number, before);
  const change = relative ? percentage(difference, before) : difference;
  const changeText = relative ? percentText(change) : fractionText(change, STORED_PLACES);
  return {
    ...judged(limits, change, `${stated}, a change of ${changeText} from ${baseline.description}`),
    ...kept,
  };
}

function judgeAnomaly(number: Fraction, past: readonly Fraction[], stated: string): Verdict {
  const [range, latest] = [expectedRange(past), past.at(-1)];
  if (!range || !latest)
    return {
      status: 'skip',
      message: `${stated}; it has ${past.length} of the ${LEAST_RUNS} earlier runs that it needs`,
    };
  const offset = offsetFrom(latest, number);
  const [low, high] = [range.low, range.high].map((bound) =>
    fractionText(add(latest, parseFraction(String(bound)) ?? fraction(0n)), SHOWN_PLACES),
  );
  return {
    status: range.low <= offset && offset <= range.high ? 'pass' : 'fail',
    message: `${stated} (${count(past.length, 'earlier run')} suggest ${low} to ${high})`,
  };
}

function judged(limits: Limits, number: Fraction, statement: string): Verdict {
  const { status, reason } = limits.judge(number);
  return { status, message: statement + reason };
}

/** What is no likely misspelling may be one of Soda's many other checks. */
function unknownRule(line: string, place: Place): Error {
  const word = /^(?:change (?:\w+ )*?for )?(\w*)/i.exec(line)?.[1] ?? '';
  const known = METRICS.has(word.toLowerCase());
  const suggestion = known ? '' : didYouMean(word, METRICS.keys()) || didYouMean(line, QUERY_RULES);
  if (!known && !suggestion)
    return notSupported(`the rule "${line}"`, place, nearestOf(word, [...METRICS.keys(), ...QUERY_RULES]));
  return new UserError(`"${line}" is not a rule.`, {
    code: 'dq-rule',
    fix: `${suggestion}Write a metric and a threshold, as in missing_count(id) = 0.`,
    place,
  });
}

function baselineFor(words: string, place: Place): Baseline {
  const baseline = readBaseline(words.replace('percent ', '').trim());
  if (baseline) return baseline;
  throw notSupported(
    `"change ${words}for"`,
    place,
    `Write change for, change same day last week for, or change avg, min or max last N for, with N up to ${KEPT_RESULTS}.`,
  );
}

function badArguments(name: string, { usage }: Metric, place: Place): UserError {
  return new UserError(`${name} has the wrong arguments.`, {
    code: 'dq-rule',
    fix: `Write it as ${name}${usage}.`,
    place,
  });
}

function splitArguments(list: SqlTemplate): SqlTemplate[] {
  return splitAtCommas(tokenize(list)).map((tokens) => sliceTemplate(list, tokens));
}

function shareText(measured: Value): string {
  const [part, whole] = fieldsOf(measured).map((field) => parseFraction(valueText(field)));
  return part && whole ? fractionText(percentage(part, whole), STORED_PLACES) : 'NULL';
}

function percentText(number: Fraction): string {
  return `${fractionText(number, SHOWN_PLACES)}%`;
}

function ageText(seconds: number): string {
  const minutes = Math.floor(Math.abs(seconds) / 60);
  const age = `${Math.floor(minutes / 1440)}d${Math.floor(minutes / 60) % 24}h${minutes % 60}m`;
  return seconds < 0 ? `${age} in the future` : age;
}
