import type { TableName } from '../../core/sql/names.ts';
import { count } from '../../core/words.ts';
import type { Model } from '../../project/models/model.ts';
import { bind } from '../bindings.ts';
import { viewsPublishedBy } from '../plan/swap.ts';
import { hasWork, type PreparedPlan } from '../prepare/prepare.ts';
import { scheduledModels, warnOfMissedTime } from '../unloaded-time.ts';
import { requireLatestState } from '../warehouse/receipt.ts';
import { createSchemas } from '../warehouse/warehouse.ts';
import { whileWriting } from '../while-writing.ts';
import type { Remote } from '../workspace.ts';
import type { Writer } from '../writer.ts';
import { recordingAudits } from './audit-records.ts';
import { requireGrants } from './grants.ts';
import { reviseReusedTables } from './late-rows.ts';
import { auditKeptRows, modelWork } from './model-work.ts';
import { recordOpening, recordQuietEdits, recordRelease } from './plan-records.ts';
import { finishSwap } from './publish.ts';
import { runProjectStatements } from './statements.ts';
import { requireViews } from './view-support.ts';
import { workThrough } from './work-through.ts';

/** Builds, audits, and only then publishes. Gives the models that were evaluated. */
export async function applyPlan(writer: Writer, plan: PreparedPlan): Promise<Model[]> {
  if (!hasWork(plan) && !writer.resumed) {
    await recordQuietEdits(writer, plan);
    return [];
  }
  if (writer.remote) await checkCatalogs(writer, writer.remote, plan);
  warnOfMissedTime(writer, plan.request.environment, scheduledModels(plan));
  const tables = plan.models.flatMap(({ placement }) => placement.table ?? []);
  await whileWriting(writer, () => buildAndPublish(writer, plan, tables), tables);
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
  await recordOpening(writer, plan);
  await createSchemas(trino, tables, inventory.values());
  await recordingAudits(writer, environment, async (report) => {
    const work = plan.models.map((planned) => modelWork({ ...shared, report }, planned, plan));
    if (work.some(({ run }) => run))
      await progress.step('Build models', (step) => workThrough(writer, work, step, 'stop'));
    await auditKeptRows({ ...shared, report }, plan);
  });
  await reviseReusedTables({ writer, environment }, plan);
  // Copies of a state share no lock, so another may have begun while this one was building.
  await requireLatestState(trino, ledger.state);
  // The target is recorded first, so that the next writer can finish the swap if this one dies.
  const target = await recordRelease(writer, plan);
  await progress.step(`Publish ${environment}`, async (step) => {
    await finishSwap(writer, target);
    step.update(count(plan.swap.create.length + plan.swap.drop.length, 'view'));
  });
  await runProjectStatements(writer, 'after_all', shared);
}

/** Otherwise a catalog without views would show only after every table was built. */
async function checkCatalogs(writer: Writer, remote: Remote, plan: PreparedPlan): Promise<void> {
  await remote.permit();
  const served = viewsPublishedBy(plan.swap, plan, plan.release);
  const places = new Map(
    served
      .toReversed()
      .flatMap(({ model, view }) => [model.name, view].map(({ catalog }) => [catalog, model.place] as const)),
  );
  for (const [catalog, place] of places)
    await requireViews((statement) => writer.trino.query(statement), catalog, place);
  await requireGrants(writer, plan);
}
