import { UserError } from '../../core/errors.ts';
import { isEmbedded } from './kinds/model-kinds.ts';
import type { Model } from './model.ts';

/** The longest statement that Trino takes by default. */
const MAX_LENGTH = 1_000_000;
const MAX_DEPTH = 200;

/** A model's own query, before any EMBEDDED model is put into it. */
export interface QueryOutline {
  readonly length: number;
  /** A table is there once for each time that it is named. */
  readonly tables: readonly string[];
}

interface Size {
  readonly length: number;
  readonly depth: number;
}

/**
 * Each mention of an EMBEDDED model becomes a copy of it, so a chain of diamonds doubles at every link. CTEs would
 * not help, since Trino copies those too. This sums the sizes without expanding anything, and leaves out the models
 * that are too large, with a problem for the first of each chain. `models` has parents before children.
 */
export function withinEmbeddingLimits(
  models: readonly Model[],
  outlines: ReadonlyMap<string, QueryOutline>,
  problems: UserError[],
): Model[] {
  const embedded = new Map<string, Size>();
  return models.filter((model) => {
    const { length = 0, tables = [] } = outlines.get(model.key) ?? {};
    const copies = tables.flatMap((key) => embedded.get(key) ?? []);
    const size = copies.reduce(withCopy, { length, depth: 0 });
    if (isEmbedded(model.kind)) embedded.set(model.key, size);
    if (copies.length === 0 || fits(size)) return true;
    if (copies.every(fits)) problems.push(tooLarge(model, size));
    return false;
  });
}

function withCopy(size: Size, copy: Size): Size {
  return { length: size.length + copy.length, depth: Math.max(size.depth, copy.depth + 1) };
}

function fits({ length, depth }: Size): boolean {
  return length <= MAX_LENGTH && depth <= MAX_DEPTH;
}

function tooLarge({ key, place, query }: Model, { depth }: Size): UserError {
  const fault =
    depth > MAX_DEPTH
      ? `are nested more than ${MAX_DEPTH} deep`
      : `expand to more than ${MAX_LENGTH.toLocaleString('en-US')} characters of SQL`;
  return new UserError(`The EMBEDDED models that ${key} reads ${fault}.`, {
    code: 'limit',
    place: query?.place ?? place,
    fix: 'Each mention of an EMBEDDED model is a copy of its query. Give one of them a kind that stores its rows, such as FULL.',
  });
}
