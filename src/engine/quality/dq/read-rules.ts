import * as z from 'zod';
import { type Place, UserError } from '../../../core/errors.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { flag, isMapping, text, wholeNumber } from '../../../project/yaml/schema.ts';
import { SAMPLE_ROWS } from '../sample.ts';
import { readMetricRule } from './metric-rule.ts';
import { readFailedRows, readGroupCheck, readGroupEvolution } from './query-rules.ts';
import type { Planner, Rule } from './rule.ts';
import { readSettings, required, type Settings } from './settings.ts';

interface WrittenRule {
  readonly line: string;
  readonly settings: Settings;
  readonly place: Required<Place>;
}

const MAX_LINE_LENGTH = 2000;
const MAX_SAMPLES = 100;

const severity = z.preprocess((value) => String(value).toLowerCase(), z.enum(['error', 'warning', 'warn']));

/** `dimension` is for the older format, which lists rules under theirs. */
export function readRules(list: Yaml, dimension?: string): Rule[] {
  return writtenRules(list)
    .flatMap((written) =>
      written.line.toLowerCase() === 'group by' ? groupRules(written) : [singleRule(written)],
    )
    .map((rule) => ({ ...rule, dimension: rule.dimension ?? dimension }));
}

function writtenRules(list: Yaml): WrittenRule[] {
  list.parse(z.array(z.unknown()).nullish());
  return list.entries().map(([, item]) => {
    const [only, ...others] = isMapping(item.value) ? item.entries() : [];
    const line = (only?.[0] ?? item.parse(text)).trim().replace(/\s+/g, ' ');
    if (others.length > 0 || line.length > MAX_LINE_LENGTH) {
      throw new UserError('A rule is one short line, with its settings under it.', {
        code: 'dq-rule',
        fix: "Start each rule with a dash, and indent its settings further than the rule's first letter.",
        place: others[0]?.[1].place ?? item.place,
      });
    }
    return { line, settings: only ? readSettings(only[1]) : new Map(), place: item.place };
  });
}

function singleRule(written: WrittenRule): Rule {
  const { line, settings, place } = written;
  return toRule(written, () => {
    const form = line.toLowerCase();
    if (form === 'failed rows') return readFailedRows(settings, place);
    return form === 'group evolution'
      ? readGroupEvolution(settings, place)
      : readMetricRule(line, settings, place);
  });
}

/** Each check is a rule of its own, which inherits all but its name from the `group by`. */
function groupRules(group: WrittenRule): Rule[] {
  const inherited = [...group.settings].filter(([key]) => key !== 'name');
  const checks = required(group.settings, 'checks', group.place);
  if (checks.entries().length === 0)
    throw new UserError('This rule has no checks.', {
      code: 'dq-rule',
      fix: 'Add one, or remove the rule.',
      place: checks.place,
    });
  return writtenRules(checks).map(({ line, settings, place }) =>
    toRule({ line, settings: new Map([...inherited, ...settings]), place }, () =>
      readGroupCheck(group.settings, line, settings, place),
    ),
  );
}

function toRule({ line, settings, place }: WrittenRule, read: () => Planner): Rule {
  const level = settings.get('severity')?.parse(severity) ?? 'error';
  return {
    name: settings.get('name')?.parse(text) ?? line,
    place,
    written: [line, [...settings].flatMap(([key, { value }]) => (key === 'checks' ? [] : [[key, value]]))],
    dimension: settings.get('dimension')?.parse(text),
    filter: settings.get('filter')?.sql(),
    samplesLimit: Math.min(settings.get('samples limit')?.parse(wholeNumber) ?? SAMPLE_ROWS, MAX_SAMPLES),
    warnOnly: level !== 'error' || (settings.get('warn only')?.parse(flag) ?? false),
    plan: (context) => read()(context),
  };
}
