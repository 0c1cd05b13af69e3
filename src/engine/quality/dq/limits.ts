import { type Place, UserError } from '../../../core/errors.ts';
import { compare, type Fraction, fraction, parseFraction } from '../../../core/fraction.ts';
import { text } from '../../../project/yaml/schema.ts';
import type { QualityStatus } from '../result.ts';
import type { Settings } from './settings.ts';

/** All that a rule says about which values are acceptable. */
export interface Limits {
  /** Whether its numbers have a % sign. */
  readonly percent: boolean;
  /** `reason` is empty for a pass, and otherwise ready to follow the value in a message. */
  judge(value: Fraction): { readonly status: QualityStatus; readonly reason: string };
}

type Unit = 'number' | 'duration';

interface Condition {
  readonly text: string;
  holds(value: Fraction): boolean;
}

/** For each operator, the results of `compare` that satisfy it. */
const OPERATORS: Readonly<Record<string, readonly number[]>> = {
  '=': [0],
  '==': [0],
  '!=': [-1, 1],
  '<>': [-1, 1],
  '<': [-1],
  '<=': [-1, 0],
  '>': [1],
  '>=': [0, 1],
};

/** The condition after the metric says what passes; `warn` and `fail` say what is bad. */
export function readLimits(inline: string, settings: Settings, unit: Unit, place: Place): Limits {
  const alert = (level: 'fail' | 'warn'): Condition | undefined => {
    const yaml = settings.get(level);
    return yaml && parseCondition(yaml.parse(text).replace(/^\s*when\b/i, ''), unit, yaml.place);
  };
  const [expected, fail, warn] = [
    inline ? parseCondition(inline, unit, place) : undefined,
    alert('fail'),
    alert('warn'),
  ];
  if (!expected && !fail && !warn) {
    throw new UserError('This rule has no threshold.', {
      code: 'dq-rule',
      fix: 'Say what passes after the metric, as in row_count > 0, or add warn or fail, as in fail: when < 1.',
      place,
    });
  }
  return {
    percent: [expected, fail, warn].some((condition) => condition?.text.includes('%')),
    judge(value) {
      if (fail?.holds(value)) return { status: 'fail', reason: ` (fails when ${fail.text})` };
      if (expected && !expected.holds(value))
        return { status: 'fail', reason: ` (expected ${expected.text})` };
      if (warn?.holds(value)) return { status: 'warn', reason: ` (warns when ${warn.text})` };
      return { status: 'pass', reason: '' };
    },
  };
}

function parseCondition(written: string, unit: Unit, place: Place): Condition {
  const text = written.trim().replace(/\s+/g, ' ');
  const amount = unit === 'duration' ? parseSeconds : parseAmount;
  const [, operator = '', operand = ''] = /^([<>=!]+) ?(.+)$/.exec(text) ?? [];
  const [accepted, bound] = [OPERATORS[operator], amount(operand)];
  if (accepted && bound) return { text, holds: (value) => accepted.includes(compare(value, bound)) };
  const [, not, from = '', to = ''] = /^(not )?between (.+?) and (.+)$/i.exec(text) ?? [];
  const [low, high] = [amount(from), amount(to)];
  if (low && high && compare(low, high) <= 0) {
    return { text, holds: (value) => (compare(value, low) >= 0 && compare(value, high) <= 0) === !not };
  }
  throw new UserError(`"${text}" is not a threshold.`, {
    code: 'dq-rule',
    fix:
      unit === 'duration'
        ? 'Write an age in days, hours or minutes, such as < 2d or < 1h30m.'
        : 'Write one of = != < <= > >= and a number, such as > 0.5, or between 1 and 10 with the lower one first.',
    place,
  });
}

function parseAmount(text: string): Fraction | undefined {
  return parseFraction(text.replace(/ ?%$/, ''));
}

function parseSeconds(text: string): Fraction | undefined {
  const match = /^(?=\d)(?:(\d+)d ?)?(?:(\d+)h ?)?(?:(\d+)m)?$/i.exec(text);
  if (!match) return undefined;
  const [, days = 0, hours = 0, minutes = 0] = match;
  return fraction(((BigInt(days) * 24n + BigInt(hours)) * 60n + BigInt(minutes)) * 60n);
}
