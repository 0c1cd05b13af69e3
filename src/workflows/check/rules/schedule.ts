import { DAY_MS, parseTime } from '../../../core/time.ts';
import { findZone } from '../../../core/wall-time.ts';
import {
  allOrNone,
  type Fault,
  fail,
  insertAbove,
  type Repair,
  replaceText,
  replaceYamlValue,
  warn,
} from '../../../project/fault.ts';
import type { ManifestSchedule } from '../../../project/manifest/types.ts';
import { cronInUtc } from '../../../project/models/cron.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { manifestRule } from '../manifest-rule.ts';
import { faultOf, type Rule, type RuleInfo } from '../rule.ts';

const UTC = /^(Etc\/)?UTC$/i;

export const crons: Rule = manifestRule(
  {
    name: 'crons',
    finds: 'A cron that is not valid. None at all is a warning.',
    otherwise: 'The schedule has crons, and each is valid.',
    absent: 'The manifest has no workflow.',
  },
  ({ yaml }) => yaml.at('spec', 'workflow').value ?? undefined,
  (_workflow, { yaml, schedule }) => {
    const written = yaml.at('spec', 'workflow', 'schedule', 'crons');
    if (written.entries().length > 0) return (schedule?.cronProblems ?? []).map(faultOf);
    return [
      warn(
        'The workflow has no cron, so it runs once and never again.',
        written.place,
        'Add schedule.crons, such as ["0 2 * * *"].',
      ),
    ];
  },
);

export const timezone: Rule = scheduleRule(
  {
    name: 'timezone',
    finds: 'Warns of a zone other than UTC. `--fix` converts the crons, unless a run would move.',
    manual: 'P6',
  },
  'The schedule is in UTC.',
  (schedule, yaml, now) => {
    const zone = schedule.timezone;
    if (zone ? UTC.test(zone.value) : yaml.at('timezone').value != null) return [];
    const { place } = yaml.at('timezone');
    const toUtc = setKey(yaml, 'timezone', 'UTC');
    if (!zone) return [warn('The schedule names no time zone.', place, 'Write timezone: UTC.', toUtc)];
    const message = `The schedule follows ${zone.value}, and the models' intervals follow UTC.`;
    const leave = (why: string): Fault[] => [
      warn(
        message,
        place,
        `Write timezone: UTC, and choose the crons' times in UTC. --fix leaves them, as ${why}.`,
      ),
    ];
    if (schedule.cronProblems.length > 0) return leave('one is not valid');
    const offsets = comingOffsets(zone.value, now);
    const repairs = [...toUtc];
    const converted: string[] = [];
    for (const { value, place: at } of schedule.crons) {
      const [cron, ...others] = new Set(offsets.map((offset) => cronInUtc(value, offset)));
      if (others.length > 0)
        return leave(`the clocks of ${zone.value} change, so "${value}" has no one time in UTC`);
      if (cron === undefined) return leave(`no single cron in UTC has the ticks of "${value}"`);
      if (cron !== cronInUtc(value, 0)) repairs.push(replaceText(at, value, cron));
      converted.push(`"${cron}"`);
    }
    const fix = `Write timezone: UTC and crons: [${converted.join(', ')}], which are the same times.`;
    return [warn(message, place, fix, allOrNone(repairs))];
  },
);

export const endOn: Rule = scheduleRule(
  {
    name: 'end-on',
    finds: 'An `endOn` that has passed. Unset, or within a year, it warns. `--fix` mends it.',
    manual: 'P6 B6',
  },
  'The schedule ends a year or more from now.',
  (schedule, yaml, now) => {
    const { place, value } = yaml.at('endOn');
    const later = `"${new Date(now).getUTCFullYear() + 3}-01-01T00:00:00Z"`;
    const [fix, repairs] = [`Write endOn: ${later}.`, setKey(yaml, 'endOn', later)];
    if (value == null) return [warn('The schedule has no endOn.', place, fix, repairs)];
    const end = schedule.endOn?.value ?? Infinity;
    if (end >= parseTime('in 1 year', now)) return [];
    const day = new Date(end).toISOString().slice(0, 10);
    return end <= now
      ? [fail(`The schedule ended on ${day}, so nothing runs.`, place, fix, repairs)]
      : [
          warn(
            `The schedule ends on ${day}, within a year, and will stop without a word.`,
            place,
            fix,
            repairs,
          ),
        ];
  },
);

export const concurrencyPolicy: Rule = scheduleRule(
  { name: 'concurrency-policy', finds: 'Any policy but `Forbid`. `--fix` mends it.', manual: 'P6' },
  'Runs cannot overlap.',
  (_schedule, yaml) => {
    const { value, place } = yaml.at('concurrencyPolicy');
    if (value === 'Forbid') return [];
    const message = 'Without concurrencyPolicy: Forbid, a run can start before the last one has ended.';
    return [
      fail(message, place, 'Write concurrencyPolicy: Forbid.', setKey(yaml, 'concurrencyPolicy', 'Forbid')),
    ];
  },
);

function scheduleRule(
  info: RuleInfo,
  otherwise: string,
  find: (schedule: ManifestSchedule, yaml: Yaml, now: number) => Fault[],
): Rule {
  return manifestRule(
    { ...info, otherwise, absent: 'The manifest has no schedule.' },
    ({ schedule }) => schedule,
    (schedule, { yaml }, { now }) => find(schedule, yaml.at('spec', 'workflow', 'schedule'), now),
  );
}

/** How far ahead of UTC the zone's clocks are, in each week of the next two years. */
function comingOffsets(name: string, now: number): number[] {
  const zone = findZone(name);
  const weeks = Array.from({ length: 105 }, (_, week) => now + week * 7 * DAY_MS);
  return [...new Set(weeks.map((time) => (zone?.wallTime(time) ?? time) - time))];
}

function setKey(mapping: Yaml, key: string, value: string): Repair[] {
  if (mapping.at(key).value !== undefined) return [replaceYamlValue(mapping.at(key).place, key, value)];
  const [firstKey, first] = mapping.entries()[0] ?? [];
  // In a mapping between braces the new line would need a comma.
  const isBlock = first && first.place.line > mapping.place.line;
  return isBlock ? [insertAbove(first.place, `${key}: ${value}`, `${firstKey}:`)] : [];
}
