import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { type Fault, warn } from '../../project/fault.ts';
import type { Model } from '../../project/models/model.ts';
import { assumedColumns } from '../../semantic/build/assumed-columns.ts';
import { buildLayer, wrappedModels } from '../../semantic/build/build-layer.ts';
import { findNamed, type Named, type Rollup, type SemanticLayer } from '../../semantic/layer.ts';
import { modelNamed } from '../../semantic/members.ts';
import type { Drafts } from '../../semantic/read/draft.ts';
import { rollupQuery } from '../../semantic/rollup-table.ts';
import { sourcesOf } from '../plan/rollups.ts';
import type { Definition } from '../state/records.ts';

/** Beside the model that it sums up. */
export function rollupName(base: TableName, model: Named, rollup: Named): TableName {
  return { ...base, table: `rollup__${model.name}__${rollup.name}`.toLowerCase() };
}

/** A model for each rollup whose rows ldk can keep current. What is applied spares an unchanged plan the grammar. */
export function rollupModels(
  definitions: readonly Definition[],
  drafts: Drafts,
  appliedContents: () => { readonly drafts: Drafts; readonly definitions: readonly Definition[] },
): Model[] {
  if (!drafts.models.some(({ rollups }) => rollups)) return [];
  const byKey = new Map(definitions.map((definition) => [definition.model.key, { definition }]));
  const applied = appliedContents();
  const known =
    digest(drafts) === digest(applied.drafts) ? applied.definitions.map(({ model }) => model) : [];
  let layer: SemanticLayer | undefined;
  return drafts.models.flatMap((draft) => {
    const base = byKey.get(draft.dependsOn.name)?.definition.model;
    if (!base || !sourcesOf({ reads: [base.key] }, (key) => byKey.get(key))) return [];
    const stored = (draft.rollups ?? []).filter(({ joined }) => joined.length === 0);
    return stored.map((rollup) => {
      const name = rollupName(base.name, draft, rollup);
      if (byKey.has(tableKey(name))) throw nameTaken(name, rollup);
      const write = (): string => {
        layer ??= untypedLayer(drafts, definitions);
        const model = modelNamed(layer, draft.name);
        return rollupQuery(model, findNamed(model.rollups ?? [], rollup.name) as Rollup);
      };
      const text =
        known.find(({ key, isRollup }) => isRollup && key === tableKey(name))?.query?.text ?? write();
      return modelOf(name, text, base, rollup);
    });
  });
}

export function unbuiltRollups({ models }: SemanticLayer, definitions: readonly Definition[]): Fault[] {
  const summed = new Set(definitions.flatMap(({ model }) => (model.isRollup ? model.reads : [])));
  const fix = 'Make it a FULL or an incremental model.';
  return models.flatMap(({ dependsOn, rollups = [] }) =>
    (summed.has(dependsOn) ? [] : rollups).map(({ name, place }) =>
      warn(
        `The rollup ${name} is not built: ${dependsOn} is a view whose rows can change with no run.`,
        place,
        fix,
      ),
    ),
  );
}

function untypedLayer(drafts: Drafts, definitions: readonly Definition[]): SemanticLayer {
  const models = definitions.map(({ model }) => model);
  return buildLayer(drafts, wrappedModels(drafts, models, assumedColumns(drafts, models)));
}

function modelOf(name: TableName, text: string, base: Model, { meta, place }: Named): Model {
  return {
    key: tableKey(name),
    name,
    place,
    isRollup: true,
    kind: { name: 'FULL' },
    query: { text, place: { line: 1, column: 1, ...place } },
    reads: [base.key],
    readsItself: false,
    schedule: base.schedule,
    description: meta.description,
    scope: { definitions: [], bindings: {}, variables: {} },
    ...{ preStatements: [], postStatements: [], onVirtualUpdate: [], audits: [], ignoredRules: [] },
    ...{ partitionedBy: [], physicalProperties: {}, sessionProperties: {} },
    ...{ columnDescriptions: {}, grains: [], profiles: [], tags: [] },
  };
}

function nameTaken(name: TableName, { place }: Named): UserError {
  return new UserError(`This rollup would be kept as ${tableKey(name)}, which is a model.`, {
    code: 'semantic-model',
    place,
    fix: 'Rename one of the two.',
  });
}
