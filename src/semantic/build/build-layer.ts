import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { didYouMean } from '../../core/words.ts';
import { isEmbedded } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { joinGraph } from '../join-paths.ts';
import type { SemanticLayer } from '../layer.ts';
import { measureLookup } from '../members.ts';
import type { Drafts, ModelDraft } from '../read/draft.ts';
import { checkReach, checkReferences, refuseNestedWindows } from './measure-checks.ts';
import { buildMetric } from './metric.ts';
import { buildModel } from './model.ts';
import { checkProxies, withProxyColumns } from './proxies.ts';
import { buildRollups } from './rollup.ts';
import { refuseRepeats, type Source, type WrappedModel } from './scope.ts';

/** By model key. */
export type WrappedModels = Readonly<Record<string, WrappedModel>>;

/** The models that `drafts` wrap. Throws if one is missing, or cannot be wrapped. */
export function wrappedModels(
  drafts: Drafts,
  models: readonly Model[],
  columnsOf: (key: string) => readonly Column[],
): WrappedModels {
  const byKey = new Map(models.map((model) => [model.key, model]));
  return Object.fromEntries(
    drafts.models.map((draft) => {
      const { key, name, grains, columnDescriptions } = wrappable(draft, byKey);
      return [
        key,
        { name, grain: grains[0] ?? [], columns: columnsOf(key), descriptions: columnDescriptions },
      ];
    }),
  );
}

function wrappable({ name, dependsOn }: ModelDraft, models: ReadonlyMap<string, Model>): Model {
  const model = models.get(dependsOn.name);
  const refuse = (fault: string, fix: string): UserError =>
    new UserError(`The semantic model ${name} depends on ${dependsOn.name}, which ${fault}.`, {
      code: 'semantic-model',
      place: dependsOn.place,
      fix,
    });
  if (!model) {
    const suggestion = didYouMean(dependsOn.name, models.keys());
    throw refuse('is not a model', `${suggestion}To use a source table, put a VIEW model over it.`);
  }
  if (isEmbedded(model.kind)) throw refuse('is EMBEDDED, and so has no table', 'Make it a VIEW.');
  if (model.grains.length === 0)
    throw refuse(
      'has no grain',
      `In ${model.place.file}, add \`grain (…)\` with the columns that identify a row.`,
    );
  return model;
}

/** Looks up every name in `drafts`, and throws the first fault. Only Trino can then give the measures' types. */
export function buildLayer(drafts: Drafts, wrapped: WrappedModels): SemanticLayer {
  refuseRepeats('The name', [...drafts.models, ...drafts.metrics]);
  const sources = new Map<string, Source>(
    drafts.models.map((draft) => [
      draft.name.toLowerCase(),
      { draft, wrapped: withProxyColumns(wrapped[draft.dependsOn.name] as WrappedModel, draft) },
    ]),
  );
  const models = [...sources.values()].map((source) => buildModel({ ...source, sources }));
  const built = { models, graph: joinGraph(models), lookUp: measureLookup({ models, metrics: [] }) };
  checkReferences(models, built.lookUp);
  for (const measure of models.flatMap(({ measures }) => measures)) {
    checkReach(measure, built.graph);
    refuseNestedWindows(measure, built.lookUp);
  }
  checkProxies({ models, metrics: [] }, built.graph);
  const withRollups = models.map((model) => ({
    ...model,
    rollups: buildRollups(model, { models, metrics: [] }, drafts),
  }));
  return { models: withRollups, metrics: drafts.metrics.map((draft) => buildMetric(draft, built)) };
}
