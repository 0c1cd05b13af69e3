import type { Token, Tokens } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { downstreamOf } from '../../project/models/graph.ts';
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

/** From the declared types of the columns that each is joined with, or else its uses, or else its name. */
export function guessTypes(project: Project, source: string, used: readonly UsedColumn[]): Column[] {
  const { models, externalModels, config } = project;
  const reached = downstreamOf(models, [source]);
  const readers = models.filter(({ key }) => reached.has(key));
  const occurrences = readers.flatMap((model) => occurrencesIn(sampleQuery(model, config)));
  const declared = [...externalModels, ...models]
    .filter(({ key }) => readers.some(({ reads }) => reads.includes(key)))
    .flatMap(({ columns }) => columns ?? []);
  const pairs = occurrences.flatMap(pairedNames);
  const typeOf = (name: string): string => {
    const alike = new Set([name]);
    for (const each of alike)
      for (const pair of pairs) if (pair.includes(each)) for (const other of pair) alike.add(other);
    const texts = occurrences.filter((each) => alike.has(each.name)).map(textOf);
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
