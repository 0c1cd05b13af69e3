import { quoteString } from '../../../core/sql/quote.ts';
import type { QueryableModel } from '../../members.ts';
import { inexact, SqlError } from '../errors.ts';
import { INFORMATION_SCHEMA } from '../read/select.ts';
import type { TableUse } from '../read/tree.ts';
import { bounded, listOf, NULL, type Relation, unify, withoutKeys } from '../translate/value.ts';
import { isMeasure, modelOf, queryOf } from './open-models.ts';
import { selectOverModels } from './over-models.ts';
import type { Listing, Planner, Scalar } from './planner.ts';
import { modelColumns, renamed } from './scope.ts';

/** The rows of an item of FROM. It is a query, a model or a table of information_schema, and never a table of Trino's. */
export function relationOf(use: TableUse, planner: Planner): Relation {
  const { source } = use;
  if (source.kind === 'set')
    return combined(
      source.operator,
      source.sides.map((side) => planner.plan(side, planner)),
    );
  const query = queryOf(use, planner);
  if (query) {
    const relation = planner.plan(query.select, query.planner);
    return { ...relation, columns: renamed(relation.columns, query.columns) };
  }
  const model = modelOf(use, planner);
  if (model) return modelRows(model, planner);
  if (source.kind === 'table' && planner.server) return listed(planner.server.table(source.name));
  throw new SqlError(
    'unknown-database',
    `Only MySQL's clients have ${INFORMATION_SCHEMA}.`,
    'Read /api/v1/metadata/semantic.',
  );
}

function modelRows(model: QueryableModel, planner: Planner): Relation {
  const outputs = modelColumns(model).filter(({ expression }) => !isMeasure(expression));
  const clauses = {
    outputs,
    distinct: false,
    where: [],
    keys: undefined,
    having: [],
    orderBy: [],
    offset: 0,
  };
  return {
    ...selectOverModels(clauses, { models: [model], scope: { tables: [] }, conditions: [] }, planner),
    order: [],
  };
}

function combined(operator: string, sides: readonly Relation[]): Relation {
  const { columns: first = [] } = sides[0] ?? {};
  if (sides.some(({ columns }) => columns.length !== first.length))
    throw inexact(`The sides of ${operator} differ in their number of columns.`, 'Select as many in each.');
  const stacks = first.map((_, index) => sides.map(({ columns }) => columns[index] ?? NULL));
  const unified = stacks.map((stack) => unify(stack));
  const selects = sides.map(({ sql }, side) => {
    const items = unified.map((stack, index) => ({ ...NULL, sql: `${stack[side]?.sql} AS c${index + 1}` }));
    return `SELECT ${listOf(items)} FROM (${sql})`;
  });
  const columns = first.map(({ name }, index) => ({
    name,
    sql: `c${index + 1}`,
    type: unified[index]?.[0]?.type ?? NULL.type,
    nonAdditive: stacks[index]?.flatMap(({ nonAdditive }) => withoutKeys(nonAdditive)),
  }));
  return { sql: bounded(selects.join(`\n${operator}\n`)), columns, order: [] };
}

/** The rows travel as JSON, which Trino plans far faster than VALUES. Each text is sent once, and rows hold its number. */
function listed({ columns, rows }: Listing): Relation {
  const texts = new Map<string | null, number>();
  const numberOf = (cell: Scalar | undefined): number => {
    const text = cell?.toString() ?? null;
    return texts.get(text) ?? texts.set(text, texts.size + 1).size;
  };
  const varying = columns.flatMap((_, index) =>
    rows.some((row) => row[index] !== rows[0]?.[index]) ? [index] : [],
  );
  const cells = rows.map((row) => varying.map((index) => numberOf(row[index])));
  const items = columns.map(({ type }, index) => {
    const number = varying.includes(index)
      ? `cells[${varying.indexOf(index) + 1}]`
      : numberOf(rows[0]?.[index]);
    return `CAST(texts[${number}] AS ${type}) AS c${index + 1}`;
  });
  const json = (value: unknown, type: string): string =>
    `CAST(JSON ${quoteString(JSON.stringify(value))} AS ${type})`;
  const unnested = `(SELECT ${json([...texts.keys()], 'array(varchar)')} AS texts),
    UNNEST(${json(cells, 'array(array(integer))')}) WITH ORDINALITY AS listing (cells, place)`;
  return {
    sql: bounded(`SELECT ${items.join(', ')}, place FROM ${unnested}`),
    columns: columns.map((column, index) => ({ ...column, sql: `c${index + 1}` })),
    order: [{ sql: 'place', type: 'bigint', direction: 'ASC' }],
  };
}
