import { setImmediate } from 'node:timers/promises';
import type { Context } from 'hono';
import { accepts } from 'hono/accepts';
import { Scalar, stringify as toYaml } from 'yaml';
import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import { exactJson, spreadsheetCsv } from '../../core/trino/value-text.ts';
import { count, didYouMean } from '../../core/words.ts';
import { HOW_TO_GET_MORE } from '../../semantic/answer.ts';
import { fields, sendJson } from '../http/json.ts';
import { Refusal } from '../refusal.ts';
import type { Table } from '../statements.ts';
import { type Links, PARQUET_SUFFIX } from './links.ts';

export const MEDIA_TYPES = {
  json: 'application/json',
  csv: 'text/csv',
  yaml: 'application/yaml',
  parquet: 'application/vnd.apache.parquet',
} as const;

type Format = keyof typeof MEDIA_TYPES;

const FORMATS = Object.keys(MEDIA_TYPES) as [Format, ...Format[]];

const FORMAT_OF_MEDIA_TYPE: ReadonlyMap<string, Format> = new Map([
  ...FORMATS.map((format) => [MEDIA_TYPES[format], format] as const),
  ['application/x-yaml', 'yaml'],
  ['text/yaml', 'yaml'],
  ['application/parquet', 'parquet'],
  ['application/x-parquet', 'parquet'],
]);

/** Most YAML readers still follow 1.1, where an unquoted `no` or `2026-01-01` is not text. */
const YAML_STYLE = { compat: 'yaml-1.1', aliasDuplicateObjects: false, lineWidth: 0 } as const;
const YAML_BATCH_ROWS = 500;

export const formatField = z.string().toLowerCase().pipe(z.enum(FORMATS)).optional();
export const listField = z.union([z.array(z.string()), z.string().transform(commaList)]).optional();
const countField = z.string().regex(/^\d+$/, 'expected a whole number').transform(Number).optional();

const partFields = { limit: countField, offset: countField, columns: listField };

export const readPart = fields(partFields, '?limit=100&offset=0&columns=a,b');
export const readView = fields(
  { format: formatField, ...partFields },
  '?format=csv&limit=100&offset=0&columns=a,b',
);

/** Which part of a result to send, and how. */
export type View = Partial<ReturnType<typeof readView>>;

function commaList(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

export async function sendResult(c: Context, whole: Table, links: Links, view: View): Promise<Response> {
  const format = view.format ?? acceptedFormat(c);
  // Before any redirect, so that a wrong column is refused at once.
  const { columns, rows } =
    format === 'csv' || format === 'parquet' ? fileOf(c, whole, view) : partOf(whole, view);
  if (format === 'parquet') return c.redirect(parquetLink(links, view), 307);
  const cols = columns.map(({ name }) => name);
  const headers = { 'Content-Type': `${MEDIA_TYPES[format]}; charset=utf-8` };
  if (format === 'csv') return c.body(spreadsheetCsv(columns, rows), 200, headers);
  const body = {
    cols,
    rows,
    types: columns.map(({ type }) => type),
    row_count: rows.length,
    size_bytes: Buffer.byteLength(exactJson(rows)),
    total: whole.total,
    has_more: whole.hasMore ?? false,
    warnings: whole.warnings ?? [],
    rollups: whole.rollups?.length ? whole.rollups : undefined,
    _links: { self: links.result, statement: links.self },
  };
  return format === 'json' ? sendJson(c, body) : c.body(await yamlOf(body), 200, headers);
}

function parquetLink({ result }: Links, { format: _, ...part }: View): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(part)) query.set(name, String(value));
  return `${result.href}${PARQUET_SUFFIX}${query.size > 0 ? `?${query}` : ''}`;
}

/** A batch of rows at a time, because the library is slow and other requests must get a turn. */
async function yamlOf({ rows, ...rest }: Pick<Table, 'rows'>): Promise<string> {
  let text = `${toYaml(rest, YAML_STYLE)}rows:${rows.length === 0 ? ' []' : ''}\n`;
  for (let start = 0; start < rows.length; start += YAML_BATCH_ROWS) {
    text += toYaml(rows.slice(start, start + YAML_BATCH_ROWS), withSignedZero, YAML_STYLE);
    await setImmediate();
  }
  return text;
}

/** A plain `-0` would be an integer, and lose its sign. */
function withSignedZero(_key: unknown, value: unknown): unknown {
  return Object.is(value, -0) ? Object.assign(new Scalar(value), { minFractionDigits: 1 }) : value;
}

function acceptedFormat(c: Context): Format {
  const supports = [...FORMAT_OF_MEDIA_TYPE.keys()];
  return FORMAT_OF_MEDIA_TYPE.get(accepts(c, { header: 'Accept', supports, default: '' })) ?? 'json';
}

/** A file has no place to say that rows are missing, so it is refused. Other warnings go into a header. */
export function fileOf(c: Context, whole: Table, view: View): Table {
  const { rows, hasMore, warnings = [], rollups = [] } = whole;
  const { offset = 0, limit = Infinity } = view;
  if (hasMore && offset + limit > rows.length) {
    const message = `The answer has more than ${count(rows.length, 'row')}, so this file would be incomplete.`;
    throw new Refusal('RESULT_TOO_LARGE', message, HOW_TO_GET_MORE);
  }
  for (const warning of warnings)
    c.header('Ldk-Warning', warning.replace(/[^ -~]+/gu, encodeURIComponent), { append: true });
  if (rollups.length > 0) c.header('Ldk-Rollups', rollups.join(', '));
  return partOf(whole, view);
}

function partOf({ columns, rows }: Table, view: View): Table {
  const { offset = 0, limit = rows.length } = view;
  const page = rows.slice(offset, offset + limit);
  if (!view.columns?.length) return { columns, rows: page };
  const names = columns.map(({ name }) => name);
  const indexes = [...new Set(view.columns)].map((name) => {
    if (names.includes(name)) return names.indexOf(name);
    throw new UserError(`The result has no column ${name}.`, {
      code: 'request',
      fix: `${didYouMean(name, names)}Its columns are: ${names.join(', ')}.`,
    });
  });
  const pick = <T>(items: readonly T[]): T[] => indexes.map((index) => items[index] as T);
  return { columns: pick(columns), rows: page.map(pick) };
}
