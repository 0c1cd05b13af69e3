import { groupBy, memoize } from '../../core/collections.ts';
import type { Token, Tokens } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { reach, readersByKey } from '../../project/models/graph.ts';
import type { Model } from '../../project/models/model.ts';
import { sampleQuery } from '../../project/models/reads.ts';
import type { Project } from '../../project/project.ts';
import type { UsedColumn } from './used-columns.ts';

// An empty table needs only types that the models' SQL accepts, so the tokens around each name are evidence enough.

/** The tokens on each side of a name, without its qualifier. */
interface Occurrence {
  readonly name: string;
  readonly before: Tokens;
  readonly after: Tokens;
}

const REACH = 6;
const COMPARED = String.raw`(?:[=<>!]+|(?:NOT )?BETWEEN|(?:NOT )?IN \(|IS (?:NOT )?DISTINCT FROM)`;
const [NUMBER, TIMESTAMP] = ['decimal(18, 2)', 'timestamp(6)'];

/** Over an occurrence's text, where `#` is the name, `'` a string and `0` a number. The first that matches wins. */
const BY_USE: readonly (readonly [RegExp, string])[] = [
  [/\b(?:UNNEST|CARDINALITY|ARRAY_\w+|CONTAINS) \( #|# \[/, 'array(varchar)'],
  [
    new RegExp(`# ${COMPARED} (?:TIMESTAMP '|CURRENT_TIMESTAMP|NOW)|# AT TIME|\\b(?:HOUR|MINUTE) \\( #`),
    TIMESTAMP,
  ],
  [
    new RegExp(
      `# ${COMPARED} (?:DATE|CURRENT_DATE)|# [-+] INTERVAL|\\b(?:YEAR|QUARTER|MONTH|WEEK|DAY\\w*) \\( #`,
    ),
    'time',
  ],
  [/\bDATE_(?:TRUNC|DIFF|ADD) \( ' , (?:\S+ , )?#|\b(?:DATE_FORMAT \(|EXTRACT \( \w+ FROM) #/, 'time'],
  [new RegExp(`# (?:${COMPARED} '|(?:NOT )?LIKE|\\|\\|)|\\|\\| #|COALESCE \\( # , '`), 'varchar'],
  [
    /\b(?:UPPER|LOWER|[LR]?TRIM|SUBSTR\w*|LENGTH|CONCAT|REPLACE|SPLIT\w*|REGEXP_\w+|JSON_\w+) \( #/,
    'varchar',
  ],
  [
    new RegExp(
      `# ${COMPARED} (?:TRUE|FALSE)|\\b(?:WHERE|WHEN|NOT|OR|IF \\() # (?:AND|OR|THEN|GROUP|ORDER|[,)]|$)`,
    ),
    'boolean',
  ],
  [/\b(?:SUM|AVG|ROUND|ABS|FLOOR|CEIL\w*) \( #|# [-+*/]|[-+*/] #/, NUMBER],
  [new RegExp(`# (?:${COMPARED} (?:- )?0|%)|(?:COALESCE|NULLIF) \\( # , 0`), 'bigint'],
];

const BY_NAME: readonly (readonly [RegExp, string])[] = [
  [/(?:^|_)(?:date|day|on)$/, 'date'],
  [/(?:^|_)(?:at|ts|time|timestamp)$/, TIMESTAMP],
  [/(?:^|_)(?:id|count|quantity|qty)$/, 'bigint'],
  [/(?:^|_)(?:amount|price|cost|total)$/, NUMBER],
  [/^(?:is|has)_/, 'boolean'],
];

/** For each name in a query, the words around its uses, and the names that it gives its type. */
type Usage = ReadonlyMap<string, { readonly texts: readonly string[]; readonly alike: readonly string[] }>;

/** Many sources lead to the same models, so each model is read once for all of them. */
export function typeGuesser({
  models,
  externalModels,
  config,
}: Project): (source: string, used: readonly UsedColumn[]) => Column[] {
  const usageOf = memoize((model: Model) => usageIn(sampleQuery(model, config)));
  const readersOf = readersByKey(models);
  const declaring = [...externalModels, ...models].filter(({ columns }) => columns);
  return (source, used) => {
    const reached = reach([source], (key) => readersOf.get(key) ?? []);
    const readers = models.filter(({ key }) => reached.has(key));
    const read = new Set(readers.flatMap(({ reads }) => reads));
    const declared = declaring.flatMap(({ key, columns }) => (read.has(key) && columns) || []);
    return guessTypes(used, readers.map(usageOf), declared);
  };
}

/** From the declared types of the columns that each is joined with, or else its uses, or else its name. */
function guessTypes(
  used: readonly UsedColumn[],
  usages: readonly Usage[],
  declared: readonly Column[],
): Column[] {
  const typeOf = (name: string): string => {
    const alike = new Set([name]);
    const found = new Set<string>();
    for (const each of alike) {
      for (const uses of usages.flatMap((usage) => usage.get(each) ?? [])) {
        for (const text of uses.texts) found.add(text);
        for (const other of uses.alike) alike.add(other);
      }
    }
    const texts = [...found];
    const byUse = BY_USE.find(([pattern]) => texts.some((text) => pattern.test(text)))?.[1];
    const byName = BY_NAME.find(([pattern]) => [...alike].some((each) => pattern.test(each)))?.[1];
    const guess =
      byUse === 'time' ? (byName === 'date' ? byName : TIMESTAMP) : (byUse ?? byName ?? 'varchar');
    return declared.find((column) => alike.has(column.name))?.type ?? guess;
  };
  const nested = (name: string, paths: readonly string[]): string => {
    if (paths.length === 0) return typeOf(name);
    const members = [...new Set(paths.map((path) => path.split('.')[0] ?? ''))].map((member) => {
      const inner = paths.flatMap((path) =>
        path.startsWith(`${member}.`) ? path.slice(member.length + 1) : [],
      );
      return `${quoteIdentifier(member)} ${nested(member, inner)}`;
    });
    return `row(${members.join(', ')})`;
  };
  return used.map(({ name, fields }) => ({ name, type: nested(name, fields) }));
}

function usageIn(query: Tokens): Usage {
  const occurrences = occurrencesIn(query);
  const pairs = occurrences.flatMap(pairedNames).flatMap((pair) => [pair, pair.toReversed()]);
  const partners = groupBy(pairs, ([name]) => name);
  return new Map(
    [...groupBy(occurrences, ({ name }) => name)].map(([name, own]) => [
      name,
      { texts: own.map(textOf), alike: partners.get(name)?.flat() ?? [] },
    ]),
  );
}

function occurrencesIn(query: Tokens): Occurrence[] {
  const tokens = query.filter(({ key }, index) => key !== '.' && query[index + 1]?.key !== '.');
  return tokens.flatMap((token, index) => {
    if (!isName(token) || tokens[index + 1]?.key === '(') return [];
    const before = tokens.slice(Math.max(0, index - REACH), index);
    return { name: nameOf(token), before, after: tokens.slice(index + 1, index + 1 + REACH) };
  });
}

/** `a = b` and a select item `a AS b` give two names one type. */
function pairedNames({ name, before, after: [operator, other, next] }: Occurrence): string[][] {
  const isItem = operator?.key === 'AS' && ['SELECT', 'DISTINCT', ','].includes(before.at(-1)?.key ?? '');
  const isPair = (isItem || operator?.key === '=') && other && isName(other) && next?.kind !== 'string';
  return isPair && !['TRUE', 'FALSE'].includes(other.key) && next?.key !== '(' ? [[name, nameOf(other)]] : [];
}

function textOf({ before, after }: Occurrence): string {
  const word = ({ kind, key }: Token): string =>
    kind === 'string' ? "'" : kind === 'number' ? '0' : key || 'NAME';
  return `${before.map(word).join(' ')} # ${after.map(word).join(' ')}`;
}
