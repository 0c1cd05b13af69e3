import type { Context } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { isSafeNumber, type NumberParser, parse } from 'lossless-json';
import * as z from 'zod';
import { UserError } from '../../core/errors.ts';
import { exactJson } from '../../core/trino/value-text.ts';
import { didYouMean } from '../../core/words.ts';
import { isMapping } from '../../project/yaml/schema.ts';
import { readBody } from './body.ts';

export const MAX_NESTING = 64;

/** A number that a double would round stays text, which is how a filter takes its values anyway. */
const exactNumber: NumberParser = (digits) => (isSafeNumber(digits) ? Number(digits) : digits);

/** The body, whatever its Content-Type says: `curl -d` calls everything a form. */
export async function readJson(c: Context, parseNumber: NumberParser = exactNumber): Promise<unknown> {
  const bytes = await readBody(c);
  return asJson('The body', () =>
    parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes) || '{}', null, parseNumber),
  );
}

export function parseJson(subject: string, text: string): unknown {
  return asJson(subject, () => parse(text, null, exactNumber));
}

function asJson(subject: string, read: () => unknown): unknown {
  try {
    const value = read();
    if (!isDeeperThan(MAX_NESTING, value)) return value;
  } catch (error) {
    // The parser runs out of stack only far beyond the limit.
    if (!(error instanceof RangeError)) {
      throw new UserError(`${subject} is not JSON: ${(error as Error).message}.`, {
        code: 'request',
        fix: 'Send a JSON object, in UTF-8.',
      });
    }
  }
  throw new UserError(`${subject} is nested more than ${MAX_NESTING} deep.`, {
    code: 'request',
    fix: 'Flatten its conditions.',
  });
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** A reader for the fields of a request. One that is null is absent, and an unknown one is refused, never ignored. */
export function fields<Shape extends z.ZodRawShape>(
  shape: Shape,
  example: string,
): (given: unknown) => z.output<z.ZodObject<Shape>> {
  const schema = z.strictObject(shape);
  return (given) => {
    const { data, error } = schema.safeParse(isMapping(given) ? withoutNulls(given) : given);
    if (!error) return data as z.output<z.ZodObject<Shape>>;
    const [unknown] = error.issues.flatMap((issue) => (issue.code === 'unrecognized_keys' ? issue.keys : []));
    if (unknown !== undefined) {
      throw new UserError(`This request takes no \`${unknown}\`.`, {
        code: 'request',
        fix: `${didYouMean(unknown, Object.keys(shape))}Write it like ${example}`,
      });
    }
    const { path = [], message = '' } = error.issues[0] ?? {};
    const subject = path.length > 0 ? `\`${path.join('.')}\`` : 'The request';
    throw new UserError(`${subject} is not valid: ${message.replace(/^Invalid \w+: /, '')}.`, {
      code: 'request',
      fix: `Write it like ${example}`,
    });
  };
}

function withoutNulls(given: object): object {
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null));
}

/** The parameters of the URL. Repeating one is the same as listing its values with commas. */
export function urlParameters(c: Context): Record<string, string> {
  return Object.fromEntries(Object.entries(c.req.queries()).map(([name, values]) => [name, values.join()]));
}

/** Unlike `c.json`, it writes every digit of a bigint. */
export function sendJson(
  c: Context,
  body: unknown,
  status: ContentfulStatusCode = 200,
  headers: Readonly<Record<string, string>> = {},
): Response {
  return c.body(`${exactJson(body)}\n`, status, { ...headers, 'Content-Type': 'application/json' });
}
