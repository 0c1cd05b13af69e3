import type { Place } from '../../../core/errors.ts';
import { tokensOf } from '../../../core/sql/lexer.ts';
import type { Interval } from '../../../core/sql/macro-context.ts';
import { descendants, type SyntaxNode } from '../../../core/sql/syntax.ts';
import { parseStatement } from '../../../core/sql/syntax-parser.ts';
import { UNIT_LENGTHS_MS } from '../../../project/models/cron.ts';
import type { Model } from '../../../project/models/model.ts';
import { type RenderSite, renderQuery } from '../../bindings.ts';
import { type TimeColumn, windowFor } from '../../kinds/time-column.ts';
import { isIncremental } from '../../kinds/traits.ts';
import { addUnits, floorTo } from '../../plan/intervals.ts';

/**
 * A model's query, rendered for a few batches in a row. The tokens that differ are those that the window gave,
 * whether through a macro, Jinja or an EMBEDDED model.
 */
export interface Trial {
  readonly model: Model;
  readonly query: SyntaxNode;
  /** With the text of each token. The tree was read from the first. */
  readonly batches: readonly [TrialBatch, ...TrialBatch[]];
  readonly fromStart: ReadonlySet<number>;
  readonly fromEnd: ReadonlySet<number>;
  placeOf(token: number): Place;
}

export interface TrialBatch extends Interval {
  readonly texts: readonly string[];
}

export const DAY_MS = 86_400_000;
/** Fixed, so that a verdict is the same on every day. The batches cross the end of a day, a month and a year. */
const NEW_YEAR = Date.UTC(2026, 0, 1);
const LONGEST_BATCH_MS = 400 * DAY_MS;
export const TRIAL_EXECUTION_TIME = Date.UTC(2040, 0, 1);

/** Nothing if the query does not use its window, does not parse, or has another form in each window. */
export function trialOf(model: Model, site: RenderSite, time: TimeColumn | undefined): Trial | undefined {
  const { kind, schedule } = model;
  if (!isIncremental(kind)) return undefined;
  const { unit } = schedule;
  const render = (wanted: Interval) => {
    const window = time ? windowFor(time, wanted) : wanted;
    const moment = {
      stage: 'evaluating',
      executionTime: TRIAL_EXECUTION_TIME,
      window,
      environment: 'prod',
    } as const;
    const { text, origins } = renderQuery(model, site, moment);
    const tokens = tokensOf(text);
    return { ...window, origins, tokens, texts: tokens.map((token) => token.text) };
  };
  const many = Math.ceil(LONGEST_BATCH_MS / UNIT_LENGTHS_MS[unit]) + 1;
  const at = (units: number): number => addUnits(floorTo(NEW_YEAR, unit), units - 2, unit);
  const long = Math.min(kind.batchSize ?? many, many);
  const first = render({ start: at(0), end: at(1) });
  const [earlier, later] = [
    render({ start: at(-many), end: at(1) }),
    render({ start: at(0), end: at(many + 1) }),
  ];
  const differing = ({ texts }: TrialBatch): Set<number> =>
    new Set(texts.flatMap((text, index) => (text === first.texts[index] ? [] : [index])));
  const [fromStart, fromEnd] = [differing(earlier), differing(later)];
  if (fromStart.size + fromEnd.size === 0) return undefined;
  const rest = [
    [1, 1 + long],
    [1 + long, 2 + long],
    [2 + long, 3 + long],
  ].map(([from = 0, to = 0]) => render({ start: at(from), end: at(to) }));
  if ([earlier, later, ...rest].some(({ texts }) => texts.length !== first.texts.length)) return undefined;
  const { tree } = parseStatement(first.tokens);
  const query =
    tree &&
    descendants(tree, ({ rule }) => rule.startsWith('rootQuery')).find(({ type }) => type === 'query');
  return (
    query && {
      model,
      query,
      batches: [first, ...rest],
      fromStart,
      fromEnd,
      placeOf(token) {
        const offset = first.tokens[token]?.offset ?? 0;
        return first.origins.find(({ start, end }) => start <= offset && offset < end)?.place ?? model.place;
      },
    }
  );
}
