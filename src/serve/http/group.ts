import type { Context, MiddlewareHandler } from 'hono';
import { Refusal } from '../refusal.ts';

const GROUP_HEADER = 'Ldk-Group';

/** Whom a request asks as. */
export function groupOf(c: Context): string | undefined {
  return c.req.header(GROUP_HEADER) || undefined;
}

/** For a route that shows a table's values, and not through the semantic layer. */
export const refuseGroups: MiddlewareHandler = (c, next) => {
  if (groupOf(c) === undefined) return next();
  throw new Refusal(
    'FORBIDDEN',
    `${c.req.path} shows values that no policy covers, so it is not for a group.`,
    `Ask the semantic layer, or leave out the header ${GROUP_HEADER}.`,
  );
};
