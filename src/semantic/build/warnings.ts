import type { Config } from '../../project/config/config.ts';
import { type Fault, warn } from '../../project/fault.ts';
import { flag } from '../../project/yaml/schema.ts';
import { columnsIn, columnsReadBy, ownAggregates } from '../formulas.ts';
import { joinGraph } from '../join-paths.ts';
import { findNamed, type SemanticLayer, type SemanticModel } from '../layer.ts';
import { dimensionOver, modelNamed } from '../members.ts';

/** What ldk and Vulcan treat differently. */
export function structureWarnings(layer: SemanticLayer, config: Config): Fault[] {
  const allowsBothWays = config.yaml.at('allow_reciprocal_joins').parse(flag.nullish()) ?? false;
  return layer.models.flatMap((model) => [
    ...unlistedColumns(model, layer),
    ...circles(model, layer, allowsBothWays),
    ...omittedFromRollups(model),
  ]);
}

/** The layer must have its types. */
export function wholeNumberDivisions({ models }: SemanticLayer): Fault[] {
  const divides = (part: unknown): boolean =>
    typeof part === 'string' && part.replace(/'[^']*'/g, '').includes('/');
  return models
    .flatMap(({ name, measures }) => measures.map((each) => ({ ...each, name: `${name}.${each.name}` })))
    .filter(({ type, formula }) => /^(bigint|integer)$/.test(type) && formula.some(divides))
    .map((measure) =>
      warn(
        `${measure.name} divides and gives a whole number: in Trino, 1 / 2 is 0.`,
        measure.place,
        'To keep the fraction, write CAST(… AS double) around the dividend.',
      ),
    );
}

function unlistedColumns({ measures, segments, joins }: SemanticModel, layer: SemanticLayer): Fault[] {
  const uses = [
    ...measures.map(({ place, formula }) => ({
      place,
      columns: ownAggregates(formula).flatMap(columnsReadBy),
    })),
    ...[...segments, ...joins].map(({ place, condition }) => ({ place, columns: columnsIn(condition) })),
  ];
  const unlisted = uses.flatMap(({ place, columns }) =>
    columns
      .filter((each) => !dimensionOver(layer, each))
      .map(({ model, column }) => ({ place, name: `${model}.${column}` })),
  );
  const names = [...new Set(unlisted.map(({ name }) => name))].join(', ');
  const message = `Vulcan lets semantic SQL read only dimensions, and these columns are none: ${names}.`;
  return unlisted
    .slice(0, 1)
    .map(({ place }) =>
      warn(message, place, 'List them under `dimensions`, with `public: false` to hide them.'),
    );
}

/** Each circle is reported once, at the model in it whose name sorts first. */
function circles({ name, joins }: SemanticModel, layer: SemanticLayer, allowsBothWays: boolean): Fault[] {
  const graph = joinGraph(layer.models);
  return joins.flatMap(({ name: target, place }) => {
    const back = graph.declaredPath(target, name);
    if (!back || back.some(({ from }) => from < name)) return [];
    if (!findNamed(modelNamed(layer, target).joins, name)) {
      const circle = [name, target, ...back.map(({ to }) => to)].join(' → ');
      return [warn(`Vulcan refuses joins that go in a circle: ${circle}.`, place, 'Remove one of them.')];
    }
    const fix = 'Remove one of the two, or set `allow_reciprocal_joins: true` in config.yaml.';
    return allowsBothWays
      ? []
      : [warn(`${name} and ${target} each declare a join to the other, which Vulcan refuses.`, place, fix)];
  });
}

function omittedFromRollups({ rollups = [] }: SemanticModel): Fault[] {
  const fix =
    'It holds sums, counts, averages, minimums and maximums of its own model, with no window or clock.';
  return rollups
    .filter(({ omitted }) => omitted.length > 0)
    .map(({ name, omitted, place }) =>
      warn(
        `The rollup ${name} cannot hold ${omitted.join(', ')} exactly, so such queries read the model.`,
        place,
        fix,
      ),
    );
}
