import picomatch from 'picomatch';
import * as z from 'zod';
import { type Place, UserError } from '../../../core/errors.ts';
import { fraction, parseFraction } from '../../../core/fraction.ts';
import { sql } from '../../../core/sql/fragment.ts';
import { quoteIdentifier } from '../../../core/sql/quote.ts';
import type { Value } from '../../../core/trino/trino.ts';
import { valueText } from '../../../core/trino/value-text.ts';
import { count } from '../../../core/words.ts';
import { listOf, text, wholeNumber } from '../../../project/yaml/schema.ts';
import { countOf, fieldsOf } from '../probe.ts';
import { SAMPLE_ROWS } from '../sample.ts';
import { rowsWhere } from '../subject.ts';
import { groupsDigest } from '../without-values.ts';
import { readLimits } from './limits.ts';
import { notSupported, type Planner, type Verdict } from './rule.ts';
import { allowOnly, required, type Settings } from './settings.ts';

// The rules that bring a query of their own.

const MAX_GROUPS = 10_000;

export function readFailedRows(settings: Settings, place: Place): Planner {
  allowOnly(settings, ['fail query', 'fail condition']);
  const [query, condition] = [settings.get('fail query')?.sql(), settings.get('fail condition')?.sql()];
  const written = query ?? condition;
  if (!written || (query && condition)) {
    throw new UserError('A "failed rows" rule needs either a query or a condition.', {
      code: 'dq-rule',
      fix: 'Give it "fail query" or "fail condition", and not both.',
      place,
    });
  }
  const limits = readLimits(
    settings.has('warn') || settings.has('fail') ? '' : '= 0',
    settings,
    'number',
    place,
  );
  if (limits.percent)
    throw notSupported('a percentage of failed rows', place, 'Give the threshold as a number of rows.');
  return ({ subject, toSql }) => {
    const offenders = query ? toSql(written) : rowsWhere(subject, toSql(written));
    return {
      probe: countOf(offenders),
      offenders,
      judge(measured) {
        const rows = measured as bigint;
        const { status, reason } = limits.judge(fraction(rows));
        return { status, message: count(rows, 'failed row') + reason, value: String(rows) };
      },
    };
  };
}

/** One of the `checks` of a `group by`: a threshold on a column of the query, which every group must meet. */
export function readGroupCheck(group: Settings, line: string, settings: Settings, place: Place): Planner {
  allowOnly(group, ['query', 'fields', 'checks', 'group limit']);
  allowOnly(settings, []);
  const query = required(group, 'query', place).sql();
  const fields = required(group, 'fields', place).parse(listOf(text));
  const limit = Math.min(group.get('group limit')?.parse(wholeNumber) ?? MAX_GROUPS, MAX_GROUPS);
  const [, column = '', threshold = ''] = /^(\w*) ?(.*)$/.exec(line) ?? [];
  const limits = readLimits(threshold, settings, 'number', place);
  const columns = [...fields, column];
  const judge = (measured: Value): Verdict => {
    const groups = fieldsOf(measured).map((row) =>
      fieldsOf(row).map((cell) => (cell === null ? null : valueText(cell))),
    );
    if (groups.length > limit) return tooManyGroups(limit);
    const verdicts = groups.map((row) => {
      const number = parseFraction(row.at(-1) ?? '');
      return {
        row,
        ...(number ? limits.judge(number) : { status: 'fail' as const, reason: ' (not a number)' }),
      };
    });
    const bad = verdicts.filter(({ status }) => status !== 'pass');
    const worst = bad.find(({ status }) => status === 'fail') ?? bad[0];
    const message = `${column} is bad in ${bad.length} of ${count(groups.length, 'group')}${worst?.reason ?? ''}`;
    const sample = { columns, rows: bad.map(({ row }) => row) };
    return { status: worst?.status ?? 'pass', message, value: String(bad.length), ...(worst && { sample }) };
  };
  return ({ toSql }) => {
    const groups = sql`SELECT * FROM (\n${toSql(query)}\n) LIMIT ${String(limit + 1)}`;
    return {
      probe: {
        query: sql`SELECT array_agg(ROW(${columns.map(quoteIdentifier).join(', ')})) FROM (${groups})`,
      },
      judge,
    };
  };
}

const groupAlert = z.strictObject({
  'when required group missing': listOf(text).optional(),
  'when forbidden group present': listOf(text).optional(),
  'when groups change': z.literal('any').optional(),
});

export function readGroupEvolution(settings: Settings, place: Place): Planner {
  allowOnly(settings, ['query']);
  const query = required(settings, 'query', place).sql();
  const alerts = (['fail', 'warn'] as const).map((status) => ({
    status,
    when: settings.get(status)?.parse(groupAlert) ?? {},
  }));
  if (alerts.every(({ when }) => Object.keys(when).length === 0)) {
    throw new UserError('This rule has no condition, so it can never fail.', {
      code: 'dq-rule',
      fix: `Under "fail" or "warn", give one of: ${Object.keys(groupAlert.shape).join(', ')}.`,
      place,
    });
  }
  const usesHistory = alerts.some(({ when }) => when['when groups change']);
  return ({ toSql }) => {
    const groups = sql`SELECT DISTINCT name FROM (\n${toSql(query)}\n) AS found (name) LIMIT ${String(MAX_GROUPS + 1)}`;
    return {
      probe: { query: sql`SELECT array_agg(name) FROM (${groups})` },
      usesHistory,
      judge(measured, past) {
        const now = fieldsOf(measured).map(valueText).sort();
        if (now.length > MAX_GROUPS) return tooManyGroups(MAX_GROUPS);
        const value = JSON.stringify(now);
        const previous = past.findLast((result) => /^[[#]/.test(result.value ?? ''))?.value;
        const before = previous?.startsWith('[') ? JSON.parse(previous) : now;
        const differs = previous?.startsWith('#') && previous !== groupsDigest(value);
        for (const { status, when } of alerts) {
          const faults = groupFaults(when, now, before);
          if (differs && when['when groups change']) faults.push('the groups have changed');
          if (faults.length > 0) return { status, message: faults.join('; '), value };
        }
        const found = count(now.length, 'group');
        return !previous && usesHistory
          ? { status: 'skip', message: `${found}; no history yet to compare them with`, value }
          : { status: 'pass', message: found, value };
      },
    };
  };
}

function groupFaults(
  when: z.output<typeof groupAlert>,
  now: readonly string[],
  before: readonly string[],
): string[] {
  const forbidden = picomatch(
    (when['when forbidden group present'] ?? []).map((name) => name.replaceAll('%', '*')),
    { bash: true, dot: true },
  );
  const compared = when['when groups change'] ? before : now;
  const found = {
    missing: without(when['when required group missing'] ?? [], now),
    forbidden: now.filter((name) => forbidden(name)),
    new: without(now, compared),
    gone: without(compared, now),
  };
  return Object.entries(found)
    .filter(([, names]) => names.length > 0)
    .map(
      ([fault, names]) =>
        `${count(names.length, 'group')} ${fault}: ${names.slice(0, SAMPLE_ROWS).join(', ')}`,
    );
}

function without(names: readonly string[], others: readonly string[]): string[] {
  const excluded = new Set(others);
  return names.filter((name) => !excluded.has(name));
}

function tooManyGroups(limit: number): Verdict {
  return { status: 'fail', message: `the query gives more than ${count(limit, 'group')}` };
}
