import { tableKey } from '../../core/sql/names.ts';
import { isView, keepsHistory } from '../../project/models/kinds/model-kinds.ts';
import { carriedColumns } from '../carry-over.ts';
import { restatementTimes } from '../plan/auto-restatement.ts';
import { tablesOf } from '../plan/placement.ts';
import { frozenUntil, isKeptAcrossChange, type PlannedModel, tableIn } from '../plan/plan.ts';
import { renamedTables } from '../plan/renames.ts';
import { clearedTables } from '../plan/restatement.ts';
import { editTimes } from '../prepare/edits.ts';
import { changesDefinitions, hasQuietEdits, type PreparedPlan } from '../prepare/prepare.ts';
import type { Environment, PhysicalTable } from '../state/records.ts';
import { put, type StateChange } from '../state/state-store.ts';
import type { Writer } from '../writer.ts';

/** Comments and layout change no rows, but later errors should point at today's lines. */
export async function recordQuietEdits(writer: Writer, plan: PreparedPlan): Promise<void> {
  const current = writer.ledger.state.environments.get(plan.request.environment);
  const { release, semantic } = plan;
  if (!current || !hasQuietEdits(plan)) return;
  await writer.remote?.permit();
  await writer.ledger.record([
    ...newDefinitions(writer, plan),
    ...newLayer(writer, plan),
    put('environments', current.name, { ...current, release, layer: semantic.id }),
  ]);
}

/** What state must know before the first write: the tables about to be made, and the time being restated. */
export async function recordOpening(writer: Writer, plan: PreparedPlan): Promise<void> {
  const renamed = renamedTables(writer.ledger.state, plan.renames, plan.request.environment);
  if (renamed.length > 0)
    await writer.ledger.record(renamed.map(([key, table]) => put('tables', key, table)));
  const tables = plan.models.flatMap((planned) => plannedTable(planned, plan) ?? []);
  const restated = clearedTables(writer.ledger.state, plan.request, plan.release);
  return writer.ledger.record([
    ...newDefinitions(writer, plan),
    ...[...restated, ...tables].map((table) => put('tables', tableKey(table.name), table)),
  ]);
}

/** The record of a table that the plan is about to make. */
function plannedTable(
  { definition: { model }, placement }: PlannedModel,
  plan: PreparedPlan,
): PhysicalTable | undefined {
  if (!placement.table || placement.action === 'keep' || placement.action === 'extend') return undefined;
  const source = placement.action === 'copy' ? placement.source : undefined;
  const columns = plan.release[model.key]?.columns ?? [];
  return {
    name: placement.table,
    model: model.key,
    type: isView(model.kind) ? 'view' : 'table',
    keepsHistory: keepsHistory(model.kind),
    complete: false,
    columns: carriedColumns(columns, source?.columns ?? []),
    intervals: source?.intervals ?? [],
    began: source?.began,
    reached: source?.reached ?? 0,
    revisions: source?.revisions,
    neededAt: Date.now(),
  };
}

function newDefinitions({ ledger }: Writer, { models }: PreparedPlan): StateChange[] {
  return models
    .filter(({ definition }) => !ledger.state.definitions.has(definition.id))
    .map(({ definition }) => put('definitions', definition.id, definition));
}

function newLayer({ ledger }: Writer, { semantic: { id, applied } }: PreparedPlan): StateChange[] {
  return id === undefined || ledger.state.layers.has(id) ? [] : [put('layers', id, applied)];
}

/** The environment as the plan leaves it, with its views still to be swapped. */
export async function recordRelease(writer: Writer, plan: PreparedPlan): Promise<Environment> {
  const { ledger } = writer;
  const { release, swap, request } = plan;
  const current = ledger.state.environments.get(request.environment);
  const isRollback = request.restoring !== undefined;
  const isNewRelease = changesDefinitions(plan);
  const environment: Environment = {
    name: request.environment,
    release,
    previous: isRollback ? undefined : isNewRelease ? current?.release : current?.previous,
    layer: plan.semantic.id,
    previousLayer: isRollback ? undefined : isNewRelease ? current?.layer : current?.previousLayer,
    rolledBack: isRollback || (!isNewRelease && (current?.rolledBack ?? false)),
    updatedAt: Date.now(),
    editedAt: editTimes(plan, current, Date.now()),
    restatedAt: restatementTimes(plan),
    swap,
  };
  await ledger.record([
    ...tableRecords(writer, plan, current),
    ...keptBuilds(plan),
    ...newLayer(writer, plan),
    put('environments', environment.name, environment),
  ]);
  return environment;
}

/** A table that a change did not reach serves its new inputs too, so that promoting and undoing stay free. */
function keptBuilds({ models, request: { state } }: PreparedPlan): StateChange[] {
  return models.filter(isKeptAcrossChange).flatMap(({ deployed, inputs, placement }) => {
    const build = state.builds.get(deployed?.inputs ?? '');
    const table = tableIn(state, placement.table);
    const isBuilt = build && table && table === tableIn(state, build.table) && !table.keepsHistory;
    return isBuilt && !tableIn(state, state.builds.get(inputs)?.table) ? [put('builds', inputs, build)] : [];
  });
}

/** Starts the janitor's clock for the tables that are let go, and marks those that now keep history. */
function tableRecords(
  { ledger }: Writer,
  plan: PreparedPlan,
  current: Environment | undefined,
): StateChange[] {
  const served = new Set(tablesOf(plan.release));
  const released = [...tablesOf(current?.release), ...tablesOf(current?.previous)].filter(
    (key) => !served.has(key),
  );
  const update = (keys: readonly string[], facts: Partial<PhysicalTable>): StateChange[] =>
    keys.flatMap((key) => {
      const table = ledger.state.tables.get(key);
      return table ? [put('tables', key, { ...table, ...facts })] : [];
    });
  const keeping = plan.models.flatMap((planned) => {
    const { definition, placement } = planned;
    if (!placement.table || !keepsHistory(definition.model.kind)) return [];
    const edited = placement.action === 'keep' ? {} : { frozenUntil: frozenUntil(planned) };
    return update([tableKey(placement.table)], { keepsHistory: true, ...edited });
  });
  return [...update(released, { neededAt: Date.now() }), ...keeping];
}
