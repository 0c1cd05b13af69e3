import { type Place, UserError } from '../../core/errors.ts';
import { joinSql, type Sql, sql } from '../../core/sql/fragment.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { describeTogether } from '../../core/trino/describe-together.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { maskSql, visibleRows } from '../compile/policies.ts';
import { printAggregate, printExpression, printFormula } from '../formulas.ts';
import {
  type ColumnReference,
  type Dimension,
  findNamed,
  type Measure,
  type Policy,
  type SemanticLayer,
  type SemanticModel,
} from '../layer.ts';
import { dimensionOver, measureLookup, modelNamed } from '../members.ts';
import type { WrappedModels } from './build-layer.ts';

/** How many models Trino is asked about in one statement. */
const BATCH = 16;
/** How many statements run at once, where a batch has a fault and each model needs its own. */
const AT_ONCE = 4;

/** Has Trino check all the SQL in the layer, reading no table. Gives the layer with its measures' types. */
export async function analyseLayer(
  trino: Trino,
  layer: SemanticLayer,
  wrapped: WrappedModels,
): Promise<SemanticLayer> {
  const describe = describeTogether(trino, AT_ONCE);
  const analyse = async (model: SemanticModel): Promise<SemanticModel> => {
    const columns = await describe(probe(model, layer, wrapped)).catch((error: unknown) => {
      if (!(error instanceof QueryError) || error.place) throw error;
      throw new UserError(error.message, { ...error, place: model.place });
    });
    for (const policy of model.policies) checkFilters(model, policy);
    const measures = model.measures.map((each, index) => ({
      ...each,
      type: columns[index]?.type ?? each.type,
    }));
    const types = new Map(columns.map(({ name, type }) => [name, type]));
    const rollups = model.rollups?.map((rollup) => ({
      ...rollup,
      values: rollup.values.map((each) => ({ ...each, type: types.get(each.column) ?? each.type })),
    }));
    return { ...model, measures, rollups };
  };
  const models: SemanticModel[] = [];
  while (models.length < layer.models.length) {
    const batch = layer.models.slice(models.length, models.length + BATCH);
    // In the order of the files, so that the same fault is always the one reported.
    for (const outcome of await Promise.allSettled(batch.map(analyse))) {
      if (outcome.status === 'rejected') throw outcome.reason;
      models.push(outcome.value);
    }
  }
  const lookUp = measureLookup({ ...layer, models });
  const typed = (each: Dimension): Dimension =>
    each.proxy ? { ...each, type: lookUp(each.proxy).type } : each;
  return { ...layer, models: models.map((model) => ({ ...model, dimensions: model.dimensions.map(typed) })) };
}

/** Whether each value suits its member is known only once the members have their types. */
function checkFilters(model: SemanticModel, policy: Policy): void {
  try {
    visibleRows(model, policy, 0);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(error.message, { code: 'semantic-model', place: policy.place, fix: error.fix });
  }
}

/** One query with all of a model's SQL. Its columns are renamed, so a name that ldk did not resolve is an error. */
function probe(model: SemanticModel, layer: SemanticLayer, wrapped: WrappedModels): Sql {
  const { column, relation } = emptyRow(layer, wrapped);
  const measureSql = ({ formula, place }: Measure): Sql => {
    const parts = formula.map((part) => {
      if (typeof part === 'string') return at(place, part);
      if (!('measure' in part)) return at(place, printAggregate(part, column));
      return measureSql(measureLookup(layer)(part));
    });
    return joinSql([at(place, '('), ...parts, at(place, ')')]);
  };
  const values = model.measures.map((measure, index) => sql`${measureSql(measure)} AS m${String(index)}`);
  const stored = (model.rollups ?? []).flatMap((rollup) =>
    rollup.values.map(
      (each) => `${printAggregate(each.aggregate, column)} AS ${quoteIdentifier(each.column)}`,
    ),
  );
  const conditions = [...model.segments, ...model.joins].map(({ condition, place }) =>
    at(place, `(${printExpression(condition, column)})`),
  );
  const masks = model.dimensions.flatMap(({ mask, type, place }) =>
    mask ? at(place, `${maskSql(printExpression(mask, column), type)} IS NULL`) : [],
  );
  const where = joinSql(['true', ...conditions, ...masks], '\nAND ');
  return sql`SELECT ${joinSql([...values, ...new Set(stored)], ',\n')}\nFROM ${relation()}\nWHERE ${where}`;
}

/** A relation that has each column that `column` was asked to name. */
function emptyRow(
  layer: SemanticLayer,
  wrapped: WrappedModels,
): { column(reference: ColumnReference): string; relation(): string } {
  const cells = new Set(['1 AS ldk_row']);
  const lookUp = measureLookup(layer);
  const cellOf = (reference: ColumnReference): string => {
    const { columns = [] } = wrapped[modelNamed(layer, reference.model).dependsOn] ?? {};
    const { proxy } = dimensionOver(layer, reference) ?? {};
    if (!proxy) return `CAST(NULL AS ${findNamed(columns, reference.column)?.type})`;
    const inner = emptyRow(layer, wrapped);
    const value = printFormula(lookUp(proxy).formula, lookUp, (each) => printAggregate(each, inner.column));
    return `(SELECT ${value} FROM ${inner.relation()})`;
  };
  return {
    column(reference) {
      const name = quoteIdentifier(`${reference.model}.${reference.column}`);
      cells.add(`${cellOf(reference)} AS ${name}`);
      return name;
    },
    relation: () => `(SELECT ${[...cells].join(', ')})`,
  };
}

function at(place: Place, text: string): Sql {
  return { text, origins: [{ start: 0, end: text.length, place }] };
}
