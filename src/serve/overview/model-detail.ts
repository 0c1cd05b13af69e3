import { tableKey } from '../../core/sql/names.ts';
import { viewOf } from '../../engine/names.ts';
import { nextDue } from '../../engine/plan/due.ts';
import { union } from '../../engine/plan/intervals.ts';
import { tableIn } from '../../engine/plan/plan.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { writtenPython } from '../../project/models/python-code.ts';
import { findTable } from '../../project/models/select.ts';
import { activityOf } from './activity.ts';
import { type Facts, isoTime, spanOf } from './facts.ts';
import { shownModels } from './failures.ts';
import { dueLoads, graphOf } from './lineage.ts';
import { qualityOf } from './quality.ts';
import type { GraphNode, ModelDetail } from './views.ts';

type Definition = Omit<ModelDetail, keyof GraphNode | 'readers' | 'quality' | 'runs'>;

/** The key of the model or the source table in the graph that `typed` means. An unknown one suggests the nearest. */
export function resolveTable(facts: Facts, typed: string): string {
  const models = shownModels(facts);
  if (models.length === 0)
    requireEnvironment(facts.state, facts.environment, facts.config.defaultEnvironment);
  return findTable(models, typed, facts.config.catalog);
}

/** One model or source table, by any name that `resolveTable` takes. */
export function modelDetail(facts: Facts, typed: string): ModelDetail {
  const key = resolveTable(facts, typed);
  const models = shownModels(facts);
  const model = models.find((each) => each.key === key);
  const node = graphOf(facts, key).find(({ name }) => name === key);
  if (!node) throw new Error(`${key} is not in its own lineage.`);
  return {
    ...node,
    ...(model ? modelDefinition(facts, model) : sourceDefinition(facts, key)),
    readers: models.filter(({ reads }) => reads.includes(key)).map((reader) => reader.key),
    quality: qualityOf(facts, key).checks,
    runs: activityOf(facts, { model: key }).flatMap(({ loads }) => loads),
  };
}

function modelDefinition(facts: Facts, model: Model): Definition {
  const { state, environment, now } = facts;
  const { key, kind, description, owner, tags, grains, schedule } = model;
  const deployment = state.environments.get(environment)?.release[key];
  const table = tableIn(state, deployment?.table);
  const next = nextDue([model], now);
  const due = (dueLoads(facts).get(key) ?? []).flatMap(({ window, covers }) => window ?? covers);
  const descriptions = new Map(Object.entries(model.columnDescriptions));
  return {
    description,
    owner,
    tags,
    grains,
    ...(next !== undefined && { cron: schedule.cron, nextDue: isoTime(next) }),
    view: deployment && table && tableKey(viewOf(deployment, environment)),
    physicalTable: table && tableKey(table.name),
    columns: (deployment?.columns ?? []).map((column) => ({
      ...column,
      description: descriptions.get(column.name),
    })),
    sql: model.query?.text.trim(),
    python: writtenPython(model),
    seedFile: seedOf(kind)?.path,
    loaded: next === undefined ? [] : (table?.intervals ?? []).map(spanOf),
    due: union(due).map(spanOf),
  };
}

function sourceDefinition({ files }: Facts, key: string): Definition {
  const { description, columns = [] } = files?.externalModels.find((source) => source.key === key) ?? {};
  return { description, columns, view: key, tags: [], grains: [], loaded: [], due: [] };
}
