import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { columnsIn } from '../formulas.ts';
import {
  type Dimension,
  type Expression,
  type Formula,
  findNamed,
  isTimeType,
  type Measure,
  type MeasureKind,
  type Segment,
  type SemanticModel,
  UNTYPED,
} from '../layer.ts';
import type { DimensionDraft, MeasureDraft, SegmentDraft } from '../read/draft.ts';
import { readExpression, readFormula } from './expressions.ts';
import { buildJoin } from './joins.ts';
import { buildPolicy } from './policy.ts';
import { proxiedMeasure } from './proxies.ts';
import { columnNamed, refuseRepeats, type Scope } from './scope.ts';

const FUNCTIONS: Partial<Record<MeasureKind, string>> = {
  count: 'count',
  count_distinct: 'count',
  count_distinct_approx: 'approx_distinct',
  sum: 'sum',
  avg: 'avg',
  min: 'min',
  max: 'max',
};

/** Its measures are `UNTYPED`. */
export function buildModel(scope: Scope): SemanticModel {
  const { draft, wrapped } = scope;
  const { name, meta, place, incomplete } = draft;
  const grain = wrapped.grain.map((column) => grainColumn(column, scope));
  refuseRepeats(`In ${name}, the name`, [...draft.dimensions, ...draft.measures, ...draft.segments]);
  refuseRepeats(`In ${name}, the join to`, draft.joins);
  refuseRepeats(`In ${name}, the group`, draft.policies);
  const model = {
    name,
    meta,
    place,
    dependsOn: draft.dependsOn.name,
    table: wrapped.name,
    grain,
    dimensions: [...impliedDimensions(scope, grain), ...draft.dimensions].map((each) =>
      buildDimension(each, scope),
    ),
    measures: [...impliedCount(scope), ...draft.measures].map((each) => buildMeasure(each, scope)),
    segments: draft.segments.map((each) => buildSegment(each, scope)),
    joins: draft.joins.map((each) => buildJoin(each, scope)),
    incomplete,
  };
  return { ...model, policies: draft.policies.map((each) => buildPolicy(each, model)) };
}

function grainColumn(name: string, { draft: { dependsOn }, wrapped }: Scope): string {
  const column = findNamed(wrapped.columns, name);
  if (column) return column.name;
  throw new UserError(`The grain of ${dependsOn.name} names ${name}, which is not one of its columns.`, {
    code: 'semantic-model',
    place: dependsOn.place,
    fix: "Correct `grain` in that model's header.",
  });
}

/** The grain, and in the older spelling every other column. A name that the file gives to something else wins. */
function impliedDimensions(scope: Scope, grain: readonly string[]): DimensionDraft[] {
  const { dimensions, measures, segments, everyColumnBut, place } = scope.draft;
  const excluded = everyColumnBut?.map((each) => columnNamed(scope, each.name, each.place).name);
  const taken = [...dimensions, ...measures, ...segments];
  return scope.wrapped.columns
    .filter(({ name }) => (excluded ? !excluded.includes(name) : grain.includes(name)))
    .filter(({ name }) => !findNamed(taken, name) && name !== 'count')
    .map(({ name }) => ({ name, meta: {}, place, public: true, granularities: [] }));
}

function buildDimension(draft: DimensionDraft, scope: Scope): Dimension {
  const { name: column, type } = columnNamed(scope, draft.name, draft.place);
  if (draft.granularities.length > 0 && !isTimeType(type) && type !== UNTYPED) {
    throw new UserError(`${draft.name} is of type ${type}, so it cannot have granularities.`, {
      code: 'semantic-model',
      place: draft.place,
      fix: 'Cast it to DATE or TIMESTAMP in the model.',
    });
  }
  const mask = draft.mask && ownExpression(`The mask of ${draft.name}`, draft.mask, scope);
  const proxy = draft.proxy && proxiedMeasure(draft.proxy, scope);
  const { descriptions } = scope.wrapped;
  const described = Object.hasOwn(descriptions, column) ? { description: descriptions[column] } : {};
  return { ...draft, meta: { ...described, ...draft.meta }, column, type, mask, proxy };
}

function impliedCount({ draft: { dimensions, measures, segments, place } }: Scope): MeasureDraft[] {
  const rival = findNamed([...dimensions, ...measures, ...segments], 'count');
  if (rival) {
    throw new UserError('The name count is reserved for the measure that counts rows.', {
      code: 'semantic-model',
      place: rival.place,
      fix: 'Rename it. Every semantic model already has `count`.',
    });
  }
  const meta = { description: 'The number of rows.' };
  return [{ name: 'count', meta, place, public: true, kind: 'count', filters: [] }];
}

function buildMeasure(draft: MeasureDraft, scope: Scope): Measure {
  const { expression, filters, window, ...rest } = draft;
  return {
    ...rest,
    place: expression?.place ?? draft.place,
    type: UNTYPED,
    formula: formulaOf(draft, scope).map((part) =>
      window && typeof part !== 'string' ? { ...part, window } : part,
    ),
  };
}

function formulaOf({ name, kind, expression, filters, place }: MeasureDraft, scope: Scope): Formula {
  const aggregate = FUNCTIONS[kind];
  if (aggregate) {
    return [
      {
        model: scope.draft.name,
        function: aggregate,
        distinct: kind === 'count_distinct',
        arguments: expression ? readExpression(expression, scope) : [],
        suffix: [],
        filters: filters.map((filter) => readExpression(filter, scope)),
      },
    ];
  }
  if (filters[0]) {
    throw new UserError(`The measure ${name} is of type ${kind}, which takes no filters.`, {
      code: 'semantic-model',
      place: filters[0].place,
      fix: 'Filter the measures that it is computed from.',
    });
  }
  const formula = expression ? readFormula(expression, scope) : [];
  if (formula.some((part) => typeof part !== 'string')) return formula;
  throw new UserError(`The measure ${name} aggregates nothing.`, {
    code: 'semantic-model',
    place: expression?.place ?? place,
    fix: 'Call an aggregate, as in sum({model.column}), or refer to a measure, as in {model.measure}.',
  });
}

function buildSegment({ expression, ...rest }: SegmentDraft, scope: Scope): Segment {
  const condition = ownExpression(`The segment ${rest.name}`, expression, scope);
  return { ...rest, place: expression.place, condition };
}

/** `what` has this SQL, as in "The segment paid". */
function ownExpression(what: string, template: SqlTemplate, scope: Scope): Expression {
  const expression = readExpression(template, scope);
  const foreign = columnsIn(expression).find(({ model }) => model !== scope.draft.name);
  if (!foreign) return expression;
  throw new UserError(`${what} reads ${foreign.model}, and may read only its own model.`, {
    code: 'semantic-model',
    place: template.place,
    fix: `Move it to the semantic model ${foreign.model}.`,
  });
}
