import type { Column, TableName } from '../core/sql/names.ts';
import { quoteIdentifier } from '../core/sql/quote.ts';
import { condition } from './compile/conditions.ts';
import { printFilter } from './compile/filters.ts';
import { groupParts, select } from './compile/grouping.ts';
import { type Found, lookUp, lookUpModel } from './compile/lookup.ts';
import { orderTerms } from './compile/order.ts';
import { type Part, planParts } from './compile/parts.ts';
import { proxyQueries } from './compile/proxies.ts';
import { COMPARED_COLUMN, columnName, hasOneRow, type Question, readQuestion } from './compile/question.ts';
import { type Guard, Relations } from './compile/relations.ts';
import { commonType, inZone } from './compile/times.ts';
import { printFormula } from './formulas.ts';
import { joinGraph } from './join-paths.ts';
import type { SemanticLayer } from './layer.ts';
import { measureLookup } from './members.ts';
import { DEFAULT_LIMIT, type SemanticQuery } from './query.ts';

/** Its name is `member`, followed by `.granularity` if it has one. */
export interface ResultColumn extends Column {
  /** `model.member`, as the layer spells it. */
  readonly member: string;
  readonly role: 'dimension' | 'measure';
  readonly granularity?: string;
}

export interface CompiledQuery {
  readonly sql: string;
  /** The dimensions, the time dimensions that have a granularity, `compareDateRange`, and then the measures. */
  readonly columns: readonly ResultColumn[];
  readonly reads: readonly TableName[];
  /** Those that stand in for some of these tables, as `model.rollup`. */
  readonly rollups: readonly string[];
  /** Counts the rows that there are without a limit and an offset. Set if the query asks for its `total`. */
  readonly totalSql?: string;
  /** Set if the limit is not the user's. The SQL then asks for one row more, which shows that the answer is cut. */
  readonly cutAt?: number;
  readonly guards: readonly Guard[];
  /** Of the keys that are known to repeat in the models that it reads. */
  readonly warnings: readonly string[];
  /** For its session. Only a caller that knows the size of its tables sets them. */
  readonly properties?: Readonly<Record<string, string>> | undefined;
}

/** Pure. `now` is what `last month` counts from. A `limit` of Infinity gives every row. */
export function compileQuery(
  layer: SemanticLayer,
  query: SemanticQuery,
  { now }: { readonly now: number },
): CompiledQuery {
  const question = readQuestion(layer, query, now);
  const hints = (query.joinHints ?? []).map((chain) => chain.map((name) => lookUpModel(layer, name).name));
  const graph = joinGraph(layer.models, hints);
  const parts = planParts(question, graph);
  graph.refuseBypassedHints(parts.flatMap(({ steps }) => steps));
  const relations = new Relations(layer, now, proxyQueries(question));
  const grouping = groupParts(parts, relations, question.ungrouped);
  const measureSql = ({ member, metric }: Found<'measure'>): string =>
    printFormula(member.formula, measureLookup(layer), (aggregate) => grouping.value({ aggregate, metric }));
  const measures = question.measures.map((found) => ({
    name: found.name,
    ...inZone({ sql: measureSql(found), type: found.member.type }, question.clock.zone),
  }));
  const columns = resultColumns(question, parts, measures);
  const items = [...grouping.keys, ...measures.map(({ sql }) => sql)].map(
    (value, index) => `${value} AS ${quoteIdentifier(columns[index]?.name ?? '')}`,
  );
  const body = [...relations.withClause(), ...select(items, grouping), ...having(question, measureSql)].join(
    '\n',
  );
  const order = orderTerms(question, query.order, columns, measureSql);
  const { limit = DEFAULT_LIMIT + 1, offset = 0 } = query;
  const lines = [
    body,
    ...(order.length > 0 ? [`ORDER BY ${order.join(', ')}`] : []),
    ...(offset > 0 ? [`OFFSET ${offset}`] : []),
    ...(limit === Infinity || (hasOneRow(question) && limit > 0) ? [] : [`LIMIT ${limit}`]),
  ];
  return {
    sql: lines.join('\n'),
    columns,
    reads: [...relations.reads],
    rollups: [...relations.rollups],
    ...(query.total && { totalSql: `SELECT count(*) FROM (\n${body}\n)` }),
    ...(query.limit === undefined && { cutAt: DEFAULT_LIMIT }),
    guards: relations.guards,
    warnings: layer.models.flatMap(({ table, keyWarnings = [] }) =>
      relations.reads.has(table) ? keyWarnings : [],
    ),
  };
}

function having(
  { groupFilters, layer, clock }: Question,
  measureSql: (found: Found<'measure'>) => string,
): string[] {
  return groupFilters.map((filter, index) => {
    const test = printFilter(filter, (leaf) => {
      const found = lookUp(layer, leaf.member, 'measure');
      const { formula, type } = found.member;
      return condition(
        { sql: formula.length > 1 ? `(${measureSql(found)})` : measureSql(found), type },
        leaf,
        clock,
      );
    });
    return `${index === 0 ? 'HAVING' : '  AND'} ${test}`;
  });
}

function resultColumns(
  { dimensions, compared }: Question,
  parts: readonly Part[],
  measures: readonly Column[],
): ResultColumn[] {
  const role = 'dimension';
  return [
    ...dimensions.map(({ name, granularity }, index): ResultColumn => {
      // Metrics may differ in the type of their time.
      const type = commonType(parts.map(({ keys }) => keys[index]?.type ?? ''));
      const period = granularity && { granularity: granularity.toLowerCase() };
      return { name: columnName({ name, granularity }), member: name, role, type, ...period };
    }),
    ...compared
      .slice(0, 1)
      .map((): ResultColumn => ({ name: COMPARED_COLUMN, member: COMPARED_COLUMN, role, type: 'varchar' })),
    ...measures.map(({ name, type }): ResultColumn => ({ name, member: name, role: 'measure', type })),
  ];
}
