import { isLosslessNumber } from 'lossless-json';
import { UserError } from '../core/errors.ts';
import { count, didYouMean } from '../core/words.ts';

export const DEFAULT_LIMIT = 10_000;
export const MAX_LIMIT = 50_000;
const MAX_ITEMS = 200;
const MAX_COMPARED_RANGES = 12;
const MAX_CONDITIONS = 500;
const MAX_VALUES = 10_000;
const MAX_NESTING = 16;
const MAX_TEXT = 10_000;

const SOME = [1, MAX_VALUES] as const;

/** The least and the most values that each operator takes. Every `not…` but `notSet` keeps NULLs. */
const ARITIES = {
  equals: SOME,
  notEquals: SOME,
  in: SOME,
  notIn: SOME,
  contains: [1, MAX_ITEMS],
  notContains: [1, MAX_ITEMS],
  startsWith: [1, MAX_ITEMS],
  notStartsWith: [1, MAX_ITEMS],
  endsWith: [1, MAX_ITEMS],
  notEndsWith: [1, MAX_ITEMS],
  like: [1, 1],
  notLike: [1, 1],
  ilike: [1, 1],
  notIlike: [1, 1],
  gt: [1, 1],
  gte: [1, 1],
  lt: [1, 1],
  lte: [1, 1],
  set: [0, 0],
  notSet: [0, 0],
  inDateRange: [1, 2],
  notInDateRange: [1, 2],
  onTheDate: [1, 1],
  beforeDate: [1, 1],
  beforeOrOnDate: [1, 1],
  afterDate: [1, 1],
  afterOrOnDate: [1, 1],
  measureFilter: [0, 0],
} as const;

export type Operator = keyof typeof ARITIES;
export const OPERATORS = Object.keys(ARITIES) as readonly Operator[];

/** The REST `query` object. Members are named `model.member`, and a time may be `model.member.month`. */
export interface SemanticQuery {
  readonly measures?: readonly string[] | undefined;
  readonly dimensions?: readonly string[] | undefined;
  readonly timeDimensions?: readonly TimeDimension[] | undefined;
  readonly filters?: readonly Filter[] | undefined;
  readonly segments?: readonly string[] | undefined;
  /** Absent: by time, else by the first measure, else by the first dimension. Empty: no order. */
  readonly order?: readonly (readonly [member: string, direction: 'asc' | 'desc'])[] | undefined;
  /** Absent: `DEFAULT_LIMIT`. */
  readonly limit?: number | undefined;
  readonly offset?: number | undefined;
  readonly timezone?: string | undefined;
  readonly total?: boolean | undefined;
  readonly ungrouped?: boolean | undefined;
  /** Each is a chain of models to join through. */
  readonly joinHints?: readonly (readonly string[])[] | undefined;
  /** For whatever keeps results. It does not change the SQL. */
  readonly renewQuery?: boolean | undefined;
}

/** A phrase such as `last month`, or a first and a last day or time. */
export type DateRange = string | readonly [string, string];

export interface TimeDimension {
  readonly dimension: string;
  /** Absent: it only filters. */
  readonly granularity?: string | undefined;
  readonly dateRange?: DateRange | undefined;
  readonly compareDateRange?: readonly DateRange[] | undefined;
}

export type Filter = MemberFilter | { readonly and: readonly Filter[] } | { readonly or: readonly Filter[] };

export interface MemberFilter {
  readonly member: string;
  readonly operator: Operator;
  /** Read as the member's type. Several mean "any of". */
  readonly values?: readonly (string | null)[] | undefined;
}

/** `path` names the value in messages. */
type Reader<T> = (value: unknown, path: string) => T;

/** Checks the shape alone: names are checked when the query is compiled. It accepts its own output. */
export function parseQuery(json: unknown): SemanticQuery {
  const names = list(text);
  const budget = { conditions: MAX_CONDITIONS, values: MAX_VALUES };
  const query = fields(json, 'query', {
    measures: names,
    dimensions: names,
    timeDimensions: list(timeDimension),
    filters: list((value, path) => filter(value, path, 1, budget), MAX_CONDITIONS),
    segments: names,
    order,
    limit: wholeNumber(MAX_LIMIT),
    offset: wholeNumber(2 ** 31 - 1),
    timezone: text,
    total: flag,
    ungrouped: flag,
    joinHints: list(names),
    renewQuery: flag,
  });
  if (query.measures?.length || query.dimensions?.length || query.timeDimensions?.length) return query;
  throw invalid('query', 'asks for nothing', 'Give at least one of measures, dimensions and timeDimensions.');
}

/** One filter, outside any query. */
export function parseFilter(json: unknown): Filter {
  return filter(json, 'filter', 1, { conditions: MAX_CONDITIONS, values: MAX_VALUES });
}

function timeDimension(value: unknown, path: string): TimeDimension {
  const compareDateRange = list(dateRange, MAX_COMPARED_RANGES);
  const read = fields(value, path, { dimension: text, granularity: text, dateRange, compareDateRange });
  if (read.dateRange && read.compareDateRange) throw invalid(path, 'has both dateRange and compareDateRange');
  if (read.compareDateRange?.length === 0) throw invalid(`${path}.compareDateRange`, 'is empty');
  return { ...read, dimension: text(read.dimension, `${path}.dimension`) };
}

function dateRange(value: unknown, path: string): DateRange {
  if (typeof value === 'string') return text(value, path);
  const [first, last] = list(text, 2)(value, path);
  if (first === undefined) throw invalid(path, 'is empty');
  return last === undefined ? first : [first, last];
}

function filter(
  value: unknown,
  path: string,
  depth: number,
  budget: { conditions: number; values: number },
): Filter {
  if (depth > MAX_NESTING) throw invalid('query.filters', `is nested more than ${MAX_NESTING} deep`);
  if (--budget.conditions < 0) throw invalid('query.filters', `has more than ${MAX_CONDITIONS} conditions`);
  const group = ['and', 'or'].find((key) => isObject(value) && key in value);
  if (group) {
    const items = list((item, at) => filter(item, at, depth + 1, budget), MAX_CONDITIONS);
    const filters = fields(value, path, { [group]: items })[group];
    if (!filters?.length) throw invalid(`${path}.${group}`, 'is empty');
    return group === 'and' ? { and: filters } : { or: filters };
  }
  const read = fields(value, path, { member: text, operator: text, values: list(filterValue, MAX_VALUES) });
  const operator = oneOf(OPERATORS, read.operator, `${path}.operator`);
  const { values = [] } = read;
  const [least, most] = ARITIES[operator];
  if (values.length < least || values.length > most) {
    const wanted = least === most ? count(most, 'value') : `${least} to ${count(most, 'value')}`;
    throw invalid(path, `has ${count(values.length, 'value')}, and ${operator} takes ${wanted}`);
  }
  budget.values -= values.length;
  if (budget.values < 0) throw invalid('query.filters', `has more than ${count(MAX_VALUES, 'value')}`);
  return { member: text(read.member, `${path}.member`), operator, values };
}

function filterValue(value: unknown, path: string): string | null {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER)
    throw invalid(path, 'is too large to be exact as a JSON number', 'Put it in quotes.');
  const isScalar = ['number', 'bigint', 'boolean'].includes(typeof value) || isLosslessNumber(value);
  return value === null ? null : text(isScalar ? String(value) : value, path);
}

function order(value: unknown, path: string): NonNullable<SemanticQuery['order']> {
  return list((pair, at) => {
    const [member, direction] = list(text, 2)(pair, at);
    return [text(member, at), oneOf(['asc', 'desc'], direction?.toLowerCase(), `${path}.${member}`)] as const;
  })(isObject(value) ? Object.entries(value) : value, path);
}

/** A key whose value is null counts as absent. */
function fields<Shape extends Record<string, Reader<unknown>>>(
  value: unknown,
  path: string,
  shape: Shape,
): { [Key in keyof Shape]?: ReturnType<Shape[Key]> } {
  if (!isObject(value)) throw invalid(path, 'must be an object');
  const known = Object.keys(shape);
  const entries = Object.entries(value).flatMap(([key, item]) => {
    if (known.includes(key))
      return (item ?? null) === null ? [] : [[key, shape[key]?.(item, `${path}.${key}`)]];
    const shown = key.slice(0, 80);
    throw invalid(
      path,
      `has the unknown key ${shown}`,
      `${didYouMean(shown, known)}Use: ${known.join(', ')}.`,
    );
  });
  return Object.fromEntries(entries);
}

/** With or without a prototype: GraphQL's arguments have none. */
function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function list<T>(item: Reader<T>, most: number = MAX_ITEMS): Reader<T[]> {
  return (value, path) => {
    if (!Array.isArray(value)) throw invalid(path, 'must be a list');
    if (value.length > most) throw invalid(path, `has more than ${count(most, 'item')}`);
    return value.map((each, index) => item(each, `${path}[${index}]`));
  };
}

function text(value: unknown, path: string): string {
  if (typeof value !== 'string') throw invalid(path, value === undefined ? 'is missing' : 'must be text');
  if (value.length > MAX_TEXT) throw invalid(path, `is longer than ${count(MAX_TEXT, 'character')}`);
  return value;
}

function oneOf<const T extends string>(known: readonly T[], value: string | undefined, path: string): T {
  const found = known.find((each) => each === value);
  if (found) return found;
  const fix = `${didYouMean(value ?? '', known)}Use one of: ${known.join(', ')}.`;
  throw invalid(path, value === undefined ? 'is missing' : `cannot be '${value}'`, fix);
}

function wholeNumber(most: number): Reader<number> {
  return (value, path) => {
    const digits = typeof value === 'object' && !isLosslessNumber(value) ? '' : String(value);
    if (/^\d+$/.test(digits) && Number(digits) <= most) return Number(digits);
    throw invalid(path, `must be a whole number from 0 to ${most.toLocaleString('en-US')}`);
  };
}

function flag(value: unknown, path: string): boolean {
  if (typeof value === 'boolean') return value;
  throw invalid(path, 'must be true or false');
}

function invalid(path: string, fault: string, fix: string = 'Correct it.'): UserError {
  return new UserError(`${path} ${fault}.`, { code: 'semantic-query', fix });
}
