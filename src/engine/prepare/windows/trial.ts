import type { Place } from '../../../core/errors.ts';
import { bindTables } from '../../../core/sql/bind-tables.ts';
import { type Sql, sql } from '../../../core/sql/fragment.ts';
import { type Tokens, tokensOf } from '../../../core/sql/lexer.ts';
import type { Interval, Moment } from '../../../core/sql/macro-context.ts';
import { tableKey } from '../../../core/sql/names.ts';
import { renderStatements } from '../../../core/sql/render.ts';
import { scanTables } from '../../../core/sql/scan-tables.ts';
import { queryOf } from '../../../core/sql/select-scope.ts';
import { descendants, type SyntaxNode, tokensIn } from '../../../core/sql/syntax.ts';
import { parseStatement } from '../../../core/sql/syntax-parser.ts';
import { UNIT_LENGTHS_MS } from '../../../project/models/cron.ts';
import { isIncremental } from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import { macroContext } from '../../../project/models/scope.ts';
import type { TimeColumn } from '../../../project/models/write/time-column.ts';
import { type RenderSite, renderQuery, resolver } from '../../bindings.ts';
import { addUnits, floorTo, windowFor } from '../../plan/intervals.ts';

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
const MOMENT = { stage: 'evaluating', executionTime: TRIAL_EXECUTION_TIME, environment: 'prod' } as const;

/** The queries with which pre-statements fill a table that the model reads. */
export function stagingTrials(model: Model, site: RenderSite, time: TimeColumn | undefined): Trial[] {
  const { config } = site;
  const queriesAt = (moment: Moment): Sql[] => {
    const context = macroContext(model.scope, config, { ...moment, thisModel: model.name });
    return model.preStatements
      .flatMap((template) => renderStatements(template, context))
      .flatMap((tokens) => {
        const query = queryThatFills(tokens, model, config.catalog);
        return query ? bindTables(query, config.catalog, resolver(site, moment)) : [];
      });
  };
  if (!isIncremental(model.kind)) return [];
  return queriesAt({ ...MOMENT, window: { start: NEW_YEAR, end: NEW_YEAR + DAY_MS } }).flatMap(
    (_, index) => trialOf(model, site, time, (moment) => queriesAt(moment)[index] ?? sql``) ?? [],
  );
}

function queryThatFills(statement: Tokens, { reads }: Model, catalog: string): Tokens | undefined {
  const [target] = ['CREATE', 'INSERT'].includes(statement[0]?.key ?? '')
    ? scanTables(statement, catalog)
    : [];
  const tree = target && reads.includes(tableKey(target.name)) && parseStatement(statement).tree;
  const query = tree && descendants(tree).find(({ rule }) => rule === 'rootQuery');
  return query ? tokensIn(query) : undefined;
}

/** Nothing if the query does not use its window, does not parse, or has another form in each window. */
export function trialOf(
  model: Model,
  site: RenderSite,
  time: TimeColumn | undefined,
  sqlAt: (moment: Moment) => Sql = (moment) => renderQuery(model, site, moment),
): Trial | undefined {
  const { kind, schedule } = model;
  if (!isIncremental(kind)) return undefined;
  const { unit } = schedule;
  const render = (wanted: Interval) => {
    const window = time ? windowFor(time, wanted) : wanted;
    const { text, origins } = sqlAt({ ...MOMENT, window });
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
  const query = queryOf(first.tokens);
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
