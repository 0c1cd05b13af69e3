import type { Interval } from '../../core/sql/macro-context.ts';
import { hasIndependentWindows, isIncremental, seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import type { Revisions } from '../state/records.ts';
import { union } from './intervals.ts';

/** What a model's readers need to know of it, once its loads are done. A view passes on what it reads. */
export interface Availability {
  readonly start: number;
  /** Time that is due and will still be missing. A reader that loaded it would record missing rows as done. */
  readonly gaps: readonly Interval[];
  /** The part of that time which a signal holds back. */
  readonly unready: readonly Interval[];
  /** Time that is not due yet, and that a later cron tick will load. */
  readonly pending: readonly Interval[];
  /** Time in which these loads give it other rows. */
  readonly changed: readonly Interval[];
  /** Of the tables that hold its rows, by model key. */
  readonly revisions: Revisions['parents'];
  /** Whether the rows depend on the reader's window. */
  readonly usesWindow: boolean;
  /** Whether every past window can be read again, which no source table and no FULL model promises. */
  readonly isRepeatable: boolean;
}

/** All that a model's query reads, as one. */
export function upstreamAvailability(
  model: Model,
  availabilities: ReadonlyMap<string, Availability>,
): Availability {
  const parents = model.reads.flatMap((key) => availabilities.get(key) ?? []);
  return {
    start: Math.min(...parents.map(({ start }) => start)),
    gaps: union(parents.flatMap(({ gaps }) => gaps)),
    unready: union(parents.flatMap(({ unready }) => unready)),
    pending: union(parents.flatMap(({ pending }) => pending)),
    changed: union(parents.flatMap(({ changed }) => changed)),
    revisions: Object.assign({}, ...parents.map(({ revisions }) => revisions)),
    usesWindow: namesWindow(model) || parents.some(({ usesWindow }) => usesWindow),
    isRepeatable: model.reads.every((key) => availabilities.get(key)?.isRepeatable),
  };
}

/** A model's statements may trim its table, or rewrite old rows, to keep only what is recent. */
export function keepsEveryWindow({ kind, preStatements, postStatements, scope }: Model): boolean {
  const statements = [...preStatements, ...postStatements];
  const trims =
    statements.length > 0 && mentions(/\b(?:delete|truncate|merge|update|replace)\b/i, statements, scope);
  const mayTrim = trims || statements.some(({ foreign }) => foreign?.hasCode);
  return seedOf(kind) !== undefined || (hasIndependentWindows(kind) && !mayTrim);
}

function namesWindow({ kind, query, python, scope }: Model): boolean {
  if (python && isIncremental(kind) && python.usesWindow) return true;
  const isNamed = query?.foreign?.reads.includes('window') ?? mentions(/@\{?(start|end)_/i, [query], scope);
  return hasIndependentWindows(kind) || isNamed;
}

/** In the SQL itself, or in a macro that it may use. */
function mentions(pattern: RegExp, own: readonly Model['query'][], scope: Model['scope']): boolean {
  const texts = [...own, ...scope.definitions, ...Object.values(scope.bindings)];
  return texts.some((sql) => pattern.test(sql?.text ?? ''));
}
