import { joinSql, type Sql, sql } from '../../../core/sql/fragment.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { FORMATS } from '../formats.ts';
import { anyOf } from '../subject.ts';
import type { Arguments } from './arguments.ts';
import { anyRowTest, type BuiltIn, outOfRange, RANGE_PARAMETERS, rowTest } from './test.ts';

const HTTP_METHODS = ['CONNECT', 'DELETE', 'GET', 'HEAD', 'OPTIONS', 'PATCH', 'POST', 'PUT', 'TRACE'];

/** The built-in audits that judge each row alone. A condition that is NULL lets the row pass. */
export const ROW_AUDITS: Readonly<Record<string, BuiltIn>> = {
  not_null: anyCondition('columns', (args) => args.columns().map((column) => sql`${column} IS NULL`)),
  forall: anyCondition('criteria', (args) => args.list('criteria').map((holds) => sql`NOT (${holds})`)),
  // NOT IN would accept every value as soon as the list held a NULL.
  accepted_values: rows(
    ['column', 'is_in'],
    (args) => sql`${args.column()} IS NOT NULL AND NOT coalesce(${isListed(args)}, false)`,
  ),
  not_accepted_values: rows(['column', 'is_in'], isListed),
  accepted_range: rows(RANGE_PARAMETERS, (args) => outOfRange(args, args.column())),
  string_length_between: rows(RANGE_PARAMETERS, (args) => outOfRange(args, sql`length(${args.column()})`)),
  string_length_equal: rows(['column', 'v'], (args) => sql`length(${args.column()}) <> ${args.value('v')}`),
  not_empty_string: rows(['column'], (args) => sql`${args.column()} = ''`),
  valid_uuid: format(FORMATS.uuid),
  valid_email: format(FORMATS.email),
  valid_url: format(FORMATS.url),
  valid_http_method: rows(
    ['column'],
    (args) => sql`${args.column()} NOT IN (${HTTP_METHODS.map(quoteString).join(', ')})`,
  ),
  match_regex_pattern_list: rows(['column', 'patterns'], (args) => sql`NOT (${matchesRegex(args)})`),
  not_match_regex_pattern_list: rows(['column', 'patterns'], matchesRegex),
  match_like_pattern_list: rows(['column', 'patterns'], (args) => sql`NOT (${matchesLike(args)})`),
  not_match_like_pattern_list: rows(['column', 'patterns'], matchesLike),
};

function rows(parameters: readonly string[], offends: (args: Arguments) => Sql): BuiltIn {
  return { parameters, test: (args, subject) => rowTest(subject, offends(args)) };
}

function anyCondition(parameter: string, offences: (args: Arguments) => Sql[]): BuiltIn {
  return { parameters: [parameter], test: (args, subject) => anyRowTest(subject, offences(args)) };
}

function format(pattern: string): BuiltIn {
  return rows(
    ['column'],
    (args) => sql`NOT regexp_like(CAST(${args.column()} AS varchar), ${quoteString(pattern)})`,
  );
}

function isListed(args: Arguments): Sql {
  return sql`${args.column()} IN (${joinSql(args.list('is_in'), ', ')})`;
}

function matchesRegex(args: Arguments): Sql {
  return anyOf(args.list('patterns').map((pattern) => sql`regexp_like(${args.column()}, ${pattern})`));
}

function matchesLike(args: Arguments): Sql {
  return anyOf(args.list('patterns').map((pattern) => sql`${args.column()} LIKE ${pattern}`));
}
