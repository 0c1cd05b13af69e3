import { mapAtOnce } from '../../core/at-once.ts';
import { tableKey } from '../../core/sql/names.ts';
import { isEmbedded, isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { heldBatches, inliningModels } from '../audit-span.ts';
import { PROD } from '../names.ts';
import { hasMacroArguments, metadataOf } from '../plan/definition.ts';
import { definitionOf, isKeptAcrossChange, type PlannedModel, tableIn } from '../plan/plan.ts';
import { finderOf, sourcesOf, sourceVersion } from '../plan/rollups.ts';
import type { PreparedPlan } from '../prepare/prepare.ts';
import { requireWholeWindows } from '../prepare/windows/window-faults.ts';
import type { Deployment, Load, PhysicalTable } from '../state/records.ts';
import { put } from '../state/state-store.ts';
import { snapshotOf } from '../warehouse/iceberg-snapshots.ts';
import { auditAsRead } from './audit.ts';
import { buildTable, evaluateInPlace, extendTable } from './build.ts';
import { restoreGrants } from './grants.ts';
import { type Execution, type Job, jobFor } from './job.ts';
import { rebuiltRevisions } from './late-rows.ts';
import { loadTable } from './load.ts';
import type { ModelWork, OnLoad } from './work-through.ts';

/** What the plan does to one model's table. */
export function modelWork(execution: Execution, planned: PlannedModel, plan: PreparedPlan): ModelWork {
  const {
    definition: { model },
    placement,
    loads,
  } = planned;
  if (isEmbedded(model.kind)) {
    if (!model.audits.some(({ blocking }) => blocking)) return { model };
    const isReached = planned.change.category !== undefined || auditsOfOthers(planned, plan).length > 0;
    const isChanging = isReached && !plan.request.restoring;
    return embeddedWork(execution, model, (key) => plan.byKey.get(key)?.loads, isChanging);
  }
  if (!placement.table || (placement.action === 'keep' && loads.length === 0)) return { model };
  const job = plannedJob(execution, planned, plan);
  const { ledger } = execution.writer;
  const key = tableKey(placement.table);
  return {
    model,
    loads,
    async run(onLoad) {
      const table = ledger.state.tables.get(key);
      if (!table) throw new Error(`State has no record of ${key}.`);
      // Whether a parent's text holds days or times shows only once it has rows.
      if (loads.length > 0 && readsNewText(model, plan))
        await requireWholeWindows(job.trino, job.model, job.site, job.shape);
      if (!table.complete) return build(job, planned, table, plan, onLoad);
      const extended = placement.action === 'extend' ? await extendTable(job, table) : table;
      if (extended !== table) await ledger.record([put('tables', key, extended)]);
      return loadServedTable(job, extended, loads, onLoad);
    },
  };
}

/** An EMBEDDED model has no batch of its own, so its blocking audits see what its readers are about to load. */
export function embeddedWork(
  execution: Execution,
  model: Model,
  loadsOf: (key: string) => readonly Load[] | undefined,
  isChanging: boolean,
): ModelWork {
  if (!model.audits.some(({ blocking }) => blocking)) return { model };
  const { release, writer } = execution;
  const loads = inliningModels(model, release, writer.ledger.state).flatMap(({ key }) => loadsOf(key) ?? []);
  if (loads.length === 0 && !isChanging) return { model };
  return {
    model,
    run() {
      const job = jobFor(execution, model, { columns: release[model.key]?.columns ?? [] });
      const audits = auditsThatCanRun(job).filter(({ blocking }) => blocking);
      const held = isChanging ? heldBatches(model, release, writer.ledger.state) : [];
      return auditAsRead(job, audits, [...held, ...loads.flatMap(({ window }) => window ?? [])]);
    },
  };
}

function readsNewText({ reads }: Model, { byKey, shapes }: PreparedPlan): boolean {
  return reads.some(
    (key) =>
      byKey.get(key)?.placement.action !== 'keep' &&
      shapes.get(key)?.columns.some(({ type }) => type === 'varchar'),
  );
}

/** Loads a complete table, which readers may be using. */
export async function loadServedTable(
  job: Job,
  served: PhysicalTable,
  loads: readonly Load[],
  onLoad: OnLoad,
): Promise<void> {
  const audits = auditsThatCanRun(job);
  const metadata = metadataOf(
    definitionOf(job.release[job.model.key] as Deployment, job.writer.ledger.state),
  );
  // New rows have not passed the audits that another environment gives this table.
  const auditedWith = served.auditedWith === metadata.audits ? served.auditedWith : undefined;
  let table: PhysicalTable = { ...served, auditedWith, writtenAt: Date.now() };
  for (const [index, load] of loads.entries()) {
    onLoad(index, loads.length);
    if (table.type === 'table')
      table = await loadTable(job, table, 'served', await withSource(job, load), audits);
    else {
      // It may be defined anew, which must not pass for someone else's edit should this command die.
      table = { ...table, viewText: undefined };
      await job.writer.ledger.record([put('tables', tableKey(table.name), table)]);
      table = await evaluateInPlace(job, table, load, audits);
      await job.writer.ledger.record([put('tables', tableKey(table.name), table)]);
    }
    await restoreGrants(job.writer, table.name);
  }
}

/** Rows that this plan did not write, or that waited for a table built later, must pass its audits too. */
export async function auditKeptRows(execution: Execution, plan: PreparedPlan): Promise<void> {
  const { ledger, config } = execution.writer;
  await mapAtOnce(plan.models, config.concurrentTasks, async (planned) => {
    const { definition, placement, change } = planned;
    const { model } = definition;
    const metadata = metadataOf(definition);
    const table = tableIn(ledger.state, placement.table);
    const isChanging = change.category !== undefined || placement.action !== 'keep';
    const needsAll = isChanging && table?.auditedWith !== metadata.audits;
    const audits = needsAll ? model.audits : isKeptAcrossChange(planned) ? auditsOfOthers(planned, plan) : [];
    if (!table || audits.length === 0) return;
    // A rollback returns to rows that were already served.
    if (plan.request.restoring && placement.action !== 'create') return;
    const job = plannedJob(execution, planned, plan);
    await auditAsRead(job, audits, heldBatches(model, plan.release, ledger.state));
    if (needsAll)
      await ledger.record([put('tables', tableKey(table.name), { ...table, auditedWith: metadata.audits })]);
  });
}

/** Of a model downstream of a change, the audits that may read a changed model, whatever its own query reads. */
function auditsOfOthers({ definition, inputs, deployed }: PlannedModel, { byKey }: PreparedPlan): AuditUse[] {
  if (inputs === deployed?.inputs) return [];
  const isChanged = (key: string): boolean => (byKey.get(key)?.change.impact ?? 'none') !== 'none';
  return definition.model.audits.filter((use) =>
    use.custom
      ? use.custom.reads.some(isChanged)
      : hasMacroArguments(use) || Object.values(use.arguments).some(({ text }) => /\bfrom\b/i.test(text)),
  );
}

async function build(
  job: Job,
  planned: PlannedModel,
  table: PhysicalTable,
  plan: PreparedPlan,
  onLoad: OnLoad,
): Promise<void> {
  const { definition, placement, loads, inputs } = planned;
  const source = placement.action === 'copy' ? placement.source : undefined;
  const audits = auditsThatCanRun(job);
  const built = await buildTable({
    job,
    table,
    source,
    loads: await Promise.all(loads.map((load) => withSource(job, load))),
    audits,
    onLoad: (index) => onLoad(index, loads.length),
  });
  const revisions = await rebuiltRevisions(job, planned, built, plan);
  const allAudited = !source && audits.length === job.model.audits.length;
  // A copy of prod's history is a preview, which must never be promoted.
  const isPreview =
    source && job.environment !== PROD && plan.request.state.environments.get(PROD)?.release[job.model.key];
  await job.writer.ledger.record([
    put('tables', tableKey(table.name), {
      ...built,
      revisions,
      writtenAt: Date.now(),
      auditedWith: allAudited ? metadataOf(definition).audits : undefined,
    }),
    ...(isPreview || table.type === 'view'
      ? []
      : [put('builds', inputs, { table: table.name, columns: job.shape.columns })]),
  ]);
}

/** A rollup's parents are done by the time that it loads, so state then says which rows it reads. */
async function withSource({ model, release, trino, writer: { ledger } }: Job, load: Load): Promise<Load> {
  if (!model.isRollup) return load;
  const find = finderOf(release, ledger.state);
  const madeFrom = sourceVersion(model, find, ledger.state);
  const tables = (sourcesOf(model, find) ?? []).flatMap(({ definition, table }) =>
    table && isMaterialized(definition.model.kind) ? [table] : [],
  );
  return { ...load, madeFrom, snapshots: await Promise.all(tables.map((table) => snapshotOf(trino, table))) };
}

function plannedJob(execution: Execution, { definition: { model } }: PlannedModel, plan: PreparedPlan): Job {
  const shape = plan.shapes.get(model.key);
  if (!shape) throw new Error(`${model.key} was not validated.`);
  return jobFor(execution, model, shape);
}

/** An audit may read a model that is built later. */
function auditsThatCanRun({ model, release, writer }: Job): AuditUse[] {
  const isReadable = (key: string): boolean => {
    const table = release[key]?.table;
    return key === model.key || !table || (tableIn(writer.ledger.state, table)?.complete ?? false);
  };
  return model.audits.filter(({ custom }) => (custom?.reads ?? []).every(isReadable));
}
