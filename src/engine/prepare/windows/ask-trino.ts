import { sql } from '../../../core/sql/fragment.ts';
import { quoteIdentifier, quoteString } from '../../../core/sql/quote.ts';
import { relationsOf, visibleCtes } from '../../../core/sql/select-scope.ts';
import { type SyntaxNode, tokensIn } from '../../../core/sql/syntax.ts';
import { unquote } from '../../../core/sql/tokens.ts';
import { describeQuery } from '../../../core/trino/describe.ts';
import type { Trino } from '../../../core/trino/trino.ts';
import { between, boundsOf, type TimeColumn } from '../../../project/models/write/time-column.ts';
import { type Filter, identityOf } from './filters.ts';
import type { Outcome } from './judge.ts';
import { DAY, type Encoding, encodingLike, encodingOfType, isText } from './probes.ts';
import { inputsOf, printTerm, subterms, type Term, textOf, tokenIndexes } from './terms.ts';
import type { Trial } from './trial.ts';

/** The layer of a filter's value that the probes stand in for. */
export interface Subject {
  readonly term: Term;
  readonly encoding: Encoding;
  /** Of the outermost layer. */
  readonly comparedType: string;
}

/** The time column, with what it is computed from. */
export interface TimeSource {
  readonly column: TimeColumn;
  readonly term: Term;
}

/** With no field for the time of day, it gives midnights only. */
const PARSES_DAYS = /^(?:date_parse|parse_datetime|to_timestamp)\(.*, '(?:%[Yymcde]|[yMd]|mm|\W)+'\)$/i;

/** Nothing if the value is no time, or one in a form that cannot be told. */
export async function findSubject(
  trino: Trino,
  trial: Trial,
  filter: Filter,
  time: TimeSource | undefined,
): Promise<Subject | undefined> {
  const { layers } = filter;
  const [value] = layers;
  const select = inputsOf(value)[0]?.select ?? filter.select;
  const texts = layers.map((layer) => printTerm(layer, trial.batches[0].texts));
  const described = await describeQuery(trino, sql`${inScope(trial, select, texts.join(', '))}`);
  const types = described.map(({ type }) => type);
  const [type = '', comparedType = ''] = [types[0], types.at(-1)];
  const subject = (term: Term | undefined, encoding: Encoding | undefined): Subject | undefined =>
    term && encoding && { term, encoding, comparedType };

  const sample =
    isText(type) && value.input?.isColumn ? await sampleOf(trino, trial, select, value.input.text) : '';
  const typed = types.findIndex(encodingOfType);
  const encoding = encodingOfType(types[typed] ?? '');
  return (
    subject(value, encodingLike(sample, type)) ??
    subject(
      layers[typed],
      encoding && PARSES_DAYS.test(texts[typed] ?? '') ? { ...encoding, step: DAY } : encoding,
    ) ??
    subject(value, time?.term.input && declaredEncoding(time.column)) ??
    subject(value, encodingLike(plainBound(trial, filter), type))
  );
}

/** Has Trino try the conditions on a made-up row for each of `times`. It reads no table. */
export async function tryFilter(
  trino: Trino,
  trial: Trial,
  filter: Filter,
  { term, encoding }: Subject,
  time: TimeSource | undefined,
  times: readonly number[],
): Promise<Outcome[]> {
  const identity = identityOf(trial, term, filter.select);
  const isSubject = (each: Term): boolean => identityOf(trial, each, filter.select) === identity;
  const print = (whole: Term, texts: readonly string[]): string =>
    printTerm(whole, texts, (each) => (isSubject(each) ? 'ldk_probe' : undefined));
  const isTraced = time && subterms(time.term).some(isSubject);
  const tests = trial.batches.map((batch) => {
    const unrounded = batch.texts.map((text) => text.replace('.999999', '.000000'));
    return {
      batch,
      passes: filter.conditions.map((each) => print(each.term, batch.texts)),
      passesUnrounded: filter.conditions.map((each) => print(each.term, unrounded)),
      belongs: isTraced ? between(time.column, boundsOf(time.column, batch)) : undefined,
    };
  });
  const distinct = [
    ...new Set(tests.flatMap((each) => [...each.passes, ...each.passesUnrounded, each.belongs ?? 'true'])),
  ];
  const timeCell = isTraced ? `, ${timeCellOf(time.column, print(time.term, trial.batches[0].texts))}` : '';
  const { rows } = await trino.query(`${preamble(trial)} SELECT ldk_position, ${distinct.join(', ')}
FROM (SELECT *${timeCell} FROM (SELECT CAST(text AS ${encoding.type}), position
  FROM UNNEST(split(${quoteString(times.map(encoding.text).join())}, ',')) WITH ORDINALITY AS t (text, position)
) AS t (ldk_probe, ldk_position))`);
  const inOrder = rows.toSorted((a, b) => Number(a[0]) - Number(b[0]));
  const answers = (test: string): boolean[] => {
    const position = distinct.indexOf(test) + 1;
    return inOrder.map((row) => row[position] === true);
  };
  return tests.map(({ batch: { start, end }, passes, passesUnrounded, belongs }) => ({
    start,
    end,
    passes: passes.map(answers),
    passesUnrounded: passesUnrounded.map(answers),
    belongs: belongs === undefined ? undefined : answers(belongs),
  }));
}

/** For a time column that the window alone gives, as in `@end_date AS day`. */
export async function liesInWindow(
  trino: Trino,
  trial: Trial,
  { column, term }: TimeSource,
): Promise<boolean> {
  const [batch] = trial.batches;
  const row = `SELECT ${timeCellOf(column, printTerm(term, batch.texts))}`;
  const { rows } = await trino.query(
    `${preamble(trial)} SELECT ${between(column, boundsOf(column, batch))} FROM (${row})`,
  );
  return rows[0]?.[0] !== false;
}

function timeCellOf({ name, type }: TimeColumn, value: string): string {
  return `CAST(${value} AS ${type}) AS ${quoteIdentifier(name)}`;
}

/** A query for `items` over the tables of `select`. */
function inScope(trial: Trial, select: SyntaxNode, items: string, rest: string = ''): string {
  const ctes = visibleCtes(select);
  const from = relationsOf(select).map(textOf).join(', ');
  const query = [...new Set(ctes.map(({ parent }) => parent))].reduceRight((inner, clause) => {
    const recursive = clause && tokensIn(clause)[1]?.key === 'RECURSIVE' ? 'RECURSIVE ' : '';
    const named = ctes.filter(({ parent }) => parent === clause).map(textOf);
    return `WITH ${recursive}${named.join(', ')} SELECT * FROM (${inner})`;
  }, `SELECT ${items} FROM ${from}${rest}`);
  return `${preamble(trial)} ${query}`;
}

/** `WITH FUNCTION …` */
function preamble({ query }: Trial): string {
  return textOf({ ...query, start: 0, end: query.start });
}

/** Text may hold days or times, and only a value can tell which. */
async function sampleOf(trino: Trino, trial: Trial, select: SyntaxNode, column: string): Promise<string> {
  const { rows } = await trino.query(inScope(trial, select, column, ` WHERE ${column} <> '' LIMIT 1`));
  return String(rows[0]?.[0] ?? '');
}

export function declaredEncoding({ type, resolution, literal }: TimeColumn): Encoding {
  const text = (time: number): string => literal(Math.floor(time / 1000)).replaceAll("'", '');
  return {
    type,
    step: resolution === 'hour' ? DAY / 24 : resolution ? DAY : 1_000_000,
    suffix: encodingLike(text(0), type)?.suffix,
    text,
  };
}

/** A bound that the value is compared with directly has the value's form. */
function plainBound(trial: Trial, { layers, conditions: [condition] }: Filter): string {
  if (
    !condition ||
    layers.length > 1 ||
    subterms(condition.term).some(({ type }) => /Call$|^cast$/.test(type))
  )
    return '';
  const index = tokenIndexes(condition.term).find(
    (each) => trial.fromStart.has(each) || trial.fromEnd.has(each),
  );
  const token = trial.query.source[index ?? -1];
  return token ? unquote(token) : '';
}
