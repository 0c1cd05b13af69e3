import { type Place, UserError } from '../../core/errors.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { isVolatile } from '../../core/sql/volatile.ts';
import { didYouMean } from '../../core/words.ts';
import { aggregatesIn, columnsIn, columnsReadBy, printAggregate, printExpression } from '../formulas.ts';
import {
  type Aggregate,
  type ColumnReference,
  findNamed,
  isTimeType,
  type Rollup,
  type SemanticLayer,
  type SemanticModel,
  UNTYPED,
} from '../layer.ts';
import { dimensionOver, measureLookup } from '../members.ts';
import type { Drafts, Mention, RollupDraft } from '../read/draft.ts';
import { isStorable } from '../rollup-table.ts';
import { refuseRepeats } from './scope.ts';

/** Those that have a table. One that joins two others adds nothing, since a query uses each of them by itself. */
export function buildRollups(
  model: SemanticModel,
  layer: SemanticLayer,
  drafts: Drafts,
): Rollup[] | undefined {
  const { rollups } = findNamed(drafts.models, model.name) ?? {};
  refuseRepeats(`In ${model.name}, the rollup`, rollups ?? []);
  for (const source of rollups?.flatMap(({ joined }) => joined) ?? []) requireTable(source, drafts);
  return rollups
    ?.filter(({ joined }) => joined.length === 0)
    .map((draft) => buildRollup(draft, model, layer));
}

function requireTable({ name, place }: Mention, { models }: Drafts): void {
  const known = models.flatMap((model) =>
    (model.rollups ?? []).flatMap((each) => (each.joined.length === 0 ? `${model.name}.${each.name}` : [])),
  );
  if (known.some((each) => each.toLowerCase() === name.toLowerCase())) return;
  throw refusal(
    `There is no rollup ${name} with a table.`,
    `${didYouMean(name, known)}Write model.rollup.`,
    place,
  );
}

function buildRollup(draft: RollupDraft, model: SemanticModel, layer: SemanticLayer): Rollup {
  const { name, meta, place, granularity } = draft;
  const isSteady = (sql: string, columns: readonly ColumnReference[]): boolean =>
    !isVolatile(tokensOf(sql)) &&
    columns.every((each) => each.model === model.name && !dimensionOver(layer, each)?.proxy);
  const fits = (aggregate: Aggregate): boolean =>
    aggregate.model === model.name &&
    isStorable(aggregate) &&
    isSteady(printAggregate(aggregate), columnsReadBy(aggregate));
  const measures = ownMembers(model, 'measures', [{ name: 'count', place }, ...draft.measures]).map(
    (each) => ({
      name: each.name,
      values: aggregatesIn(each.formula, measureLookup(layer)).map((aggregate, index) => ({
        column: `${each.name}__${index + 1}`.toLowerCase(),
        aggregate,
        type: UNTYPED,
      })),
    }),
  );
  const segments = ownMembers(model, 'segments', draft.segments);
  const steady = segments.filter(({ condition }) =>
    isSteady(printExpression(condition), columnsIn(condition)),
  );
  const listed = ownMembers(model, 'dimensions', draft.dimensions);
  const [time] = ownMembers(model, 'dimensions', draft.time ? [draft.time] : []);
  if (time && !isTimeType(time.type) && time.type !== UNTYPED) {
    const fix = 'Name a DATE or TIMESTAMP dimension.';
    throw refusal(`The time_dimension of ${name} is of type ${time.type}.`, fix, draft.time?.place ?? place);
  }
  const isCut = time && granularity && !listed.includes(time);
  const dimensions = [...new Set(time && !isCut ? [...listed, time] : listed)];
  const proxy = [...listed, time].find((each) => each?.proxy);
  if (proxy)
    throw refusal(`The rollup ${name} holds the proxy dimension ${proxy.name}.`, 'Remove it.', place);
  return {
    name,
    meta,
    place,
    dimensions: dimensions.map(({ column }) => column),
    time: isCut ? { column: time.column, granularity } : undefined,
    segments: steady.map((each) => ({ column: `${each.name}__in`.toLowerCase(), condition: each.condition })),
    values: measures.flatMap(({ values }) => values.filter(({ aggregate }) => fits(aggregate))),
    omitted: [
      ...measures.filter(({ values }) => !values.every(({ aggregate }) => fits(aggregate))),
      ...segments.filter((each) => !steady.includes(each)),
    ].map((each) => each.name),
  };
}

/** Each once. A name may have its model before it. */
function ownMembers<Kind extends 'dimensions' | 'measures' | 'segments'>(
  model: SemanticModel,
  kind: Kind,
  mentions: readonly Mention[],
): SemanticModel[Kind][number][] {
  const members = mentions.map(({ name, place }) => {
    const prefix = `${model.name.toLowerCase()}.`;
    const bare = name.toLowerCase().startsWith(prefix) ? name.slice(prefix.length) : name;
    const member = findNamed<SemanticModel[Kind][number]>(model[kind], bare);
    if (member) return member;
    const known = model[kind].map((each) => each.name);
    const fix = `${didYouMean(bare, known)}A rollup holds its own model's: ${known.join(', ')}.`;
    throw refusal(`${model.name} has no ${kind.slice(0, -1)} ${name}.`, fix, place);
  });
  return [...new Set(members)];
}

function refusal(message: string, fix: string, place: Place): UserError {
  return new UserError(message, { code: 'semantic-model', place, fix });
}
