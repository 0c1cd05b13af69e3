import { Cursor } from '../read/cursor.ts';
import { readExpression } from '../read/parser.ts';
import { type Expression, mapOperands, nodesIn } from '../read/tree.ts';
import { isSame } from './bind.ts';

// MySQL has no DATE_TRUNC, so each tool spells a period out. A rolling window and a rollup need it by name.

/** No name in a file can have a `#`. */
export const SUNDAY_WEEK = '#sunday_week';

const formatted = (format: string): string[] => [
  `DATE_FORMAT(t, '${format}')`,
  `ADDDATE(DATE_FORMAT(t, '${format}'), INTERVAL 0 SECOND)`,
];
const reread = (format: string): string => `STR_TO_DATE(DATE_FORMAT(t, '${format}'), '${format}')`;
const daysBack = (day: string): string => `DATE(DATE_SUB(t, INTERVAL ${day} - 1 DAY))`;
const orCast = (sql: string): string[] => [sql, `CAST(${sql} AS DATE)`, `CAST(${sql} AS DATETIME)`];

/** Each has one value for all the times `t` of a period, and another for every other period. */
const SPELLINGS: Readonly<Record<string, readonly string[]>> = {
  minute: [
    'DATE_ADD(DATE(t), INTERVAL (HOUR(t) * 60 + MINUTE(t)) MINUTE)',
    reread('%Y-%m-%d %H:%i'),
    ...formatted('%Y-%m-%d %H:%i:00'),
  ],
  hour: [
    'DATE_ADD(DATE(t), INTERVAL HOUR(t) HOUR)',
    reread('%Y-%m-%d %H'),
    ...formatted('%Y-%m-%d %H:00:00'),
  ],
  day: [...orCast('DATE(t)'), 'CAST(t AS DATE)', ...formatted('%Y-%m-%d')],
  week: [daysBack('DAYOFWEEK(DATE_SUB(t, INTERVAL 1 DAY))')],
  [SUNDAY_WEEK]: [
    daysBack('DAYOFWEEK(t)'),
    ...orCast("STR_TO_DATE(CONCAT(YEARWEEK(t), ' Sunday'), '%X%V %W')"),
  ],
  month: [
    daysBack('DAYOFMONTH(t)'),
    ...orCast("STR_TO_DATE(CONCAT(DATE_FORMAT(t, '%Y-%m'), '-01'), '%Y-%m-%d')"),
    "DATE_FORMAT(t, '%Y-%m')",
    ...formatted('%Y-%m-01 00:00:00'),
  ],
  quarter: [
    'MAKEDATE(YEAR(t), 1) + INTERVAL QUARTER(t) QUARTER - INTERVAL 1 QUARTER',
    ...orCast("STR_TO_DATE(CONCAT(YEAR(t), '-', QUARTER(t) * 3 - 2, '-01'), '%Y-%m-%d')"),
  ],
  year: [
    daysBack('DAYOFYEAR(t)'),
    ...orCast('MAKEDATE(YEAR(t), 1)'),
    'YEAR(t)',
    ...formatted('%Y-01-01 00:00:00'),
  ],
};

/** The time dimension with the period that the expression stands for, if it is one of these spellings. */
export function spelledPeriod(expression: Expression): Expression<'field'> | undefined {
  const time = nodesIn(expression).find((each) => each.kind === 'field');
  if (!time?.field.granularities || time.field.granularity || time === expression) return undefined;
  const ofTime = (part: Expression): Expression => (part.kind === 'name' ? time : mapOperands(part, ofTime));
  const granularity = Object.keys(SPELLINGS).find((name) =>
    SPELLINGS[name]?.some((sql) => isSame(ofTime(readExpression(new Cursor(sql))), expression)),
  );
  return granularity === undefined ? undefined : { ...time, field: { ...time.field, granularity } };
}
