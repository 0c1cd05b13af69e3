import { UserError } from '../../core/errors.ts';
import { parseTime } from '../../core/time.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { anyValue, section, text } from '../../project/yaml/schema.ts';
import { type CustomGranularity, GRANULARITIES } from '../layer.ts';
import { metaKeys } from './fields.ts';

const SECONDS = { day: 86_400, hour: 3600, minute: 60, second: 1 } as const;
const SPANS: Readonly<Record<string, Partial<Span>>> = {
  year: { months: 12 },
  quarter: { months: 3 },
  month: { months: 1 },
  week: { seconds: 7 * SECONDS.day },
  ...Object.fromEntries(Object.entries(SECONDS).map(([unit, seconds]) => [unit, { seconds }])),
};
const TERM = new RegExp(`([-+]?\\d{1,6}) *(${GRANULARITIES.join('|')})s?\\b`, 'g');

/** A Monday that starts a year, so that weeks, months and years all fall where people expect. */
const DEFAULT_ORIGIN = Date.UTC(2001, 0, 1);

interface Span {
  readonly months: number;
  readonly seconds: number;
}

const schema = section({
  interval: text,
  offset: text.optional(),
  origin: text
    .refine(
      (date) => /^\d{4}-\d\d-\d\d([ T][\d:]+(\.0+)?Z?)?$/.test(date),
      'must be a date, such as 2026-04-01',
    )
    .optional(),
  ...metaKeys,
  ...anyValue('name', 'title'),
});

export function readGranularity(name: string, yaml: Yaml): CustomGranularity {
  const { offset, origin } = yaml.parse(schema);
  const refuse = (fault: string, fix: string): UserError =>
    new UserError(`The granularity ${name} ${fault}.`, { code: 'semantic-model', place: yaml.place, fix });
  if (GRANULARITIES.some((each) => each === name.toLowerCase())) throw refuse('is built in', 'Rename it.');
  const { months, seconds } = readSpan(yaml.at('interval'));
  if (months < 0 || seconds < 0 || months > 0 === seconds > 0)
    throw refuse('needs a positive interval', 'Give it in months and years, or in weeks and shorter units.');
  const moved = offset === undefined ? { months: 0, seconds: 0 } : readSpan(yaml.at('offset'));
  const start = new Date(
    origin === undefined ? DEFAULT_ORIGIN : parseTime(origin, 0, yaml.at('origin').place),
  );
  if (months + Math.abs(moved.months) > 0 && start.getUTCDate() > 28)
    throw refuse(
      'starts on a day that some months lack',
      'Start it on the 1st, with an offset such as -1 day.',
    );
  start.setUTCMonth(start.getUTCMonth() + moved.months);
  const units = Object.keys(SECONDS) as (keyof typeof SECONDS)[];
  const unit = units.find((each) => seconds % SECONDS[each] === 0) ?? 'second';
  const aligned =
    new Date(start).setUTCHours(0, 0, 0) - (months > 0 ? (start.getUTCDate() - 1) * 86_400_000 : 0);
  return {
    name,
    ...(months > 0 ? { unit: 'month', length: months } : { unit, length: seconds / SECONDS[unit] }),
    origin: aligned,
    shiftSeconds: (start.getTime() - aligned) / 1000 + moved.seconds,
  };
}

function readSpan(yaml: Yaml): Span {
  const written = yaml.parse(text).toLowerCase();
  const terms = [...written.matchAll(TERM)];
  if (terms.length === 0 || written.replace(TERM, '').trim() !== '') {
    throw new UserError(`'${written}' is not a length of time.`, {
      code: 'semantic-model',
      place: yaml.place,
      fix: "Write it as '15 minutes' or '3 months'.",
    });
  }
  const total = (part: keyof Span): number =>
    terms.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (SPANS[unit]?.[part] ?? 0), 0);
  return { months: total('months'), seconds: total('seconds') };
}
