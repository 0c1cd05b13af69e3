import type { Model } from '../../project/model.ts';
import type { SemanticModel } from '../../semantic/layer.ts';
import { type TableName, tableKey } from '../../sql/names.ts';
import type { Environment } from '../../state/records.ts';
import { put, type StateChange } from '../../state/state-store.ts';
import { count } from '../../words.ts';
import { bind } from '../bindings.ts';
import { keepsHistory } from '../kinds/traits.ts';
import { tablesOf } from '../plan/placement.ts';
import { clearedTables } from '../plan/restatement.ts';
import { changesDefinitions, hasQuietEdits, hasWork, type PreparedPlan } from '../prepare.ts';
import { requireLatestState } from '../receipt.ts';
import { checkSemanticKeys } from '../semantic-keys.ts';
import { createSchemas } from '../warehouse.ts';
import { whileWriting } from '../while-writing.ts';
import type { Remote } from '../workspace.ts';
import type { Writer } from '../writer.ts';
import { auditKeptRows, modelWork, plannedTable } from './model-work.ts';
import { finishSwap } from './publish.ts';
import { runProjectStatements } from './statements.ts';
import { requireViews } from './view-support.ts';
import { recordingAudits, workThrough } from './work-through.ts';

/** Builds, audits, and only then publishes. Gives the models that were evaluated. */
export async function applyPlan(writer: Writer, plan: PreparedPlan): Promise<Model[]> {
  if (!hasWork(plan) && !writer.resumed) {
    await recordQuietEdits(writer, plan);
    return [];
  }
  if (writer.remote) await checkCatalogs(writer, writer.remote, plan);
  const tables = plan.models.flatMap(({ placement }) => placement.table ?? []);
  await whileWriting(writer, () => buildAndPublish(writer, plan, tables), tables);
  await checkSemanticKeys(writer, plan.request.environment, (model) => mayHaveNewKeys(model, plan));
  return plan.models.filter(({ loads }) => loads.length > 0).map(({ definition }) => definition.model);
}

async function buildAndPublish(
  writer: Writer,
  plan: PreparedPlan,
  tables: readonly TableName[],
): Promise<void> {
  const { ledger, progress, config, trino, inventory } = writer;
  const { release, request } = plan;
  const { environment, clock, state } = request;
  const bindings = new Map(
    plan.models.flatMap(({ definition: { model } }) => {
      const deployment = release[model.key];
      return deployment ? [[model.key, bind(model, deployment, state)] as const] : [];
    }),
  );
  const shared = {
    writer,
    environment,
    release,
    executionTime: clock.executionTime,
    site: { bindings, config },
  };
  await runProjectStatements(writer, 'before_all', shared);
  await ledger.record(openingRecords(writer, plan));
  await createSchemas(trino, tables, inventory.values());
  await recordingAudits(writer, environment, async (report) => {
    const work = plan.models.map((planned) => modelWork({ ...shared, report }, planned, plan));
    if (work.some(({ run }) => run))
      await progress.step('Build models', (step) => workThrough(writer, work, step, 'stop'));
    await auditKeptRows({ ...shared, report }, plan);
  });
  // Copies of a state share no lock, so another may have begun while this one was building.
  await requireLatestState(trino, ledger.state);
  await publish(writer, plan);
  await runProjectStatements(writer, 'after_all', shared);
}

/** Otherwise a catalog without views would show only after every table was built. */
async function checkCatalogs(
  { trino }: Writer,
  remote: Remote,
  { models, swap }: PreparedPlan,
): Promise<void> {
  await remote.permit();
  const published = new Set(swap.create);
  const served = models.map(({ definition }) => definition.model).filter(({ key }) => published.has(key));
  const places = new Map(served.toReversed().map(({ name, place }) => [name.catalog, place]));
  for (const [catalog, place] of places)
    await requireViews((statement) => trino.query(statement), catalog, place);
}

function mayHaveNewKeys({ name, dependsOn }: SemanticModel, { semantic, models }: PreparedPlan): boolean {
  const planned = models.find(({ definition }) => definition.model.key === dependsOn);
  const hasNewRows = planned?.placement.action !== 'keep' || planned.loads.length > 0;
  return hasNewRows || semantic.changes.some((change) => change.name === name);
}

/** Comments and layout change no rows, but later errors should point at today's lines. */
async function recordQuietEdits(writer: Writer, plan: PreparedPlan): Promise<void> {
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
function openingRecords(writer: Writer, plan: PreparedPlan): StateChange[] {
  const tables = plan.models.flatMap((planned) => plannedTable(planned, plan) ?? []);
  const restated = clearedTables(writer.ledger.state, plan.request, plan.release);
  return [
    ...newDefinitions(writer, plan),
    ...[...restated, ...tables].map((table) => put('tables', tableKey(table.name), table)),
  ];
}

function newDefinitions({ ledger }: Writer, { models }: PreparedPlan): StateChange[] {
  return models
    .filter(({ definition }) => !ledger.state.definitions.has(definition.id))
    .map(({ definition }) => put('definitions', definition.id, definition));
}

function newLayer({ ledger }: Writer, { semantic: { id, applied } }: PreparedPlan): StateChange[] {
  return id === undefined || ledger.state.layers.has(id) ? [] : [put('layers', id, applied)];
}

/** The target is recorded first, so that the next writer can finish the swap if this one dies. */
async function publish(writer: Writer, plan: PreparedPlan): Promise<void> {
  const { ledger, progress } = writer;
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
    swap,
  };
  await ledger.record([
    ...tableRecords(writer, plan, current),
    ...newLayer(writer, plan),
    put('environments', environment.name, environment),
  ]);
  await progress.step(`Publish ${environment.name}`, async (step) => {
    await finishSwap(writer, environment);
    step.update(count(swap.create.length + swap.drop.length, 'view'));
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
  const keeping = plan.models.flatMap(({ definition, placement: { table } }) =>
    table && keepsHistory(definition.model.kind) ? [tableKey(table)] : [],
  );
  const update = (keys: readonly string[], facts: object): StateChange[] =>
    keys.flatMap((key) => {
      const table = ledger.state.tables.get(key);
      return table ? [put('tables', key, { ...table, ...facts })] : [];
    });
  return [...update(released, { neededAt: Date.now() }), ...update(keeping, { keepsHistory: true })];
}
