import { isLosslessNumber } from 'lossless-json';
import { type Place, UserError } from '../../../core/errors.ts';
import { plainNumber } from '../../../core/fraction.ts';
import { type Sql, sql } from '../../../core/sql/fragment.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { listedItems, type Yaml } from '../../../project/yaml/file.ts';
import { listOf, text, wholeNumber } from '../../../project/yaml/schema.ts';
import { FORMATS } from '../formats.ts';
import { anyOf } from '../subject.ts';
import { nearestOf, notSupported } from './rule.ts';
import type { Settings } from './settings.ts';

type Conditions = Readonly<Record<string, (column: Sql, setting: Yaml) => Sql>>;

/** For each setting, when a value counts as missing. */
const MISSING: Conditions = { 'missing values': isListed, 'missing regex': matchesRegex };

/** For each setting, when a value breaks it. */
const INVALID: Conditions = {
  'valid min': (column, setting) => sql`${column} < ${literal(setting)}`,
  'valid max': (column, setting) => sql`${column} > ${literal(setting)}`,
  'valid values': (column, setting) => sql`NOT ${isListed(column, setting)}`,
  'invalid values': isListed,
  'valid regex': (column, setting) => sql`NOT ${matchesRegex(column, setting)}`,
  'invalid regex': matchesRegex,
  'valid format': (column, setting) => sql`NOT ${matchesFormat(column, setting)}`,
  'invalid format': matchesFormat,
  'valid length': lengthIs('<>'),
  'valid min length': lengthIs('<'),
  'valid max length': lengthIs('>'),
};

export const VALIDITY_SETTINGS: readonly string[] = Object.keys({ ...MISSING, ...INVALID });

export function isMissing(column: Sql, settings: Settings): Sql {
  return anyOf([sql`${column} IS NULL`, ...conditionsFor(MISSING, column, settings)]);
}

/** A missing value is not also invalid. */
export function isInvalid(column: Sql, settings: Settings, place: Place): Sql {
  const breaches = conditionsFor(INVALID, column, settings);
  if (breaches.length === 0) {
    throw new UserError('This rule does not say which values are invalid.', {
      code: 'dq-rule',
      fix: `Give it one of: ${Object.keys(INVALID).join(', ')}.`,
      place,
    });
  }
  return sql`NOT (${isMissing(column, settings)}) AND (${anyOf(breaches)})`;
}

function conditionsFor(conditions: Conditions, column: Sql, settings: Settings): Sql[] {
  return Object.entries(conditions).flatMap(([key, condition]) => {
    const setting = settings.get(key);
    if (!setting) return [];
    const built = condition(column, setting);
    const [variable] = /\$\{[\w. ]+\}/.exec(built.text) ?? [];
    if (!variable) return [built];
    throw notSupported(
      `${variable} in "${key}"`,
      setting.place,
      'Write the value out, or use a "failed rows" rule.',
    );
  });
}

/** A list of numbers compares as numbers. Any other compares as text, which suits booleans and dates too. */
function isListed(column: Sql, setting: Yaml): Sql {
  setting.parse(listOf(text.nullable()));
  const items = listedItems(setting).filter(({ value }) => value !== null);
  if (items.length === 0) return sql`false`;
  if (items.every(isNumeral)) return sql`${column} IN (${items.map(literal).join(', ')})`;
  // Trino spells a boolean in lower case.
  const texts = items.map((item) => (typeof item.value === 'boolean' ? String(item.value) : item.text()));
  return sql`${asText(column)} IN (${texts.map(quoteString).join(', ')})`;
}

function matchesRegex(column: Sql, setting: Yaml): Sql {
  return sql`regexp_like(${asText(column)}, ${quoteString(setting.text())})`;
}

function matchesFormat(column: Sql, setting: Yaml): Sql {
  const name = setting.parse(text).toLowerCase();
  const pattern = new Map(Object.entries(FORMATS)).get(name);
  if (!pattern) {
    const fix = `${nearestOf(name, Object.keys(FORMATS))} A regex can stand in for any other.`;
    throw notSupported(`the format "${name}"`, setting.place, fix);
  }
  return sql`regexp_like(${asText(column)}, ${quoteString(pattern)})`;
}

function lengthIs(operator: string): Conditions[string] {
  return (column, setting) =>
    sql`length(${asText(column)}) ${operator} ${String(setting.parse(wholeNumber))}`;
}

function literal(setting: Yaml): string {
  const written = setting.parse(text);
  if (isNumeral(setting)) return `DECIMAL ${quoteString(plainNumber(written))}`;
  return /^\d{4}-\d\d-\d\d/.test(written)
    ? `TIMESTAMP ${quoteString(written.replace('T', ' '))}`
    : quoteString(written);
}

function isNumeral({ value }: Yaml): boolean {
  return typeof value === 'number' || isLosslessNumber(value);
}

function asText(column: Sql): Sql {
  return sql`CAST(${column} AS varchar)`;
}
