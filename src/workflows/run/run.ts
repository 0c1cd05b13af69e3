import { UserError } from '../../core/errors.ts';
import { applyPlan } from '../../engine/apply/apply-plan.ts';
import { recordingAudits } from '../../engine/apply/audit-records.ts';
import { jobFor } from '../../engine/apply/job.ts';
import { embeddedWork, loadServedTable } from '../../engine/apply/model-work.ts';
import { finishSwap } from '../../engine/apply/publish.ts';
import { runProjectStatements } from '../../engine/apply/statements.ts';
import { type ModelWork, workThrough } from '../../engine/apply/work-through.ts';
import { bindRelease } from '../../engine/bindings.ts';
import { PROD } from '../../engine/names.ts';
import { dueRestatements } from '../../engine/plan/auto-restatement.ts';
import { type DueModel, findDue } from '../../engine/plan/due.ts';
import type { Plan } from '../../engine/plan/plan.ts';
import { planRestatement } from '../../engine/plan/restatement.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import { appliedDefinitions, requireEnvironment } from '../../engine/prepare/goals.ts';
import { type Goal, preparePlan } from '../../engine/prepare/prepare.ts';
import { requireWholeWindows } from '../../engine/prepare/windows/window-faults.ts';
import { askSignals } from '../../engine/python/signals.ts';
import type { Environment } from '../../engine/state/records.ts';
import { put } from '../../engine/state/state-store.ts';
import { requireRunnable, warnOfMissedTime } from '../../engine/unloaded-time.ts';
import { driftError, driftedViews } from '../../engine/warehouse/view-drift.ts';
import { whileWriting } from '../../engine/while-writing.ts';
import { openWriter, usableState, type Writer } from '../../engine/writer.ts';
import { upstreamOf } from '../../project/models/graph.ts';
import { isEmbedded } from '../../project/models/kinds/model-kinds.ts';
import { selectModels } from '../../project/models/select.ts';

export interface RunOptions {
  readonly environment: string;
  readonly clock: Clock;
  /** Selectors. None means every model. */
  readonly select: readonly string[];
  readonly autoUpstream: boolean;
  readonly force: boolean;
}

/** Loads the intervals that are due, from the applied definitions. Gives every model, with what it loaded. */
export async function runEnvironment(writer: Writer, options: RunOptions): Promise<DueModel[]> {
  const { start, end } = options.clock.range;
  if (options.force && (Number.isFinite(start) || Number.isFinite(end))) {
    throw new UserError('--force loads the latest interval, so it takes no --start or --end.', {
      code: 'usage',
      fix: 'To load a range again, use `ldk plan --restate-model NAME --start … --end …`.',
      exitCode: 2,
    });
  }
  const environment = requireEnvironment(writer.ledger.state, options.environment);
  const due = await dueModels(writer, environment, options);
  const detach = due.filter(({ sharing, loads }) => sharing === 'detach' && loads.length > 0);
  if (detach.length > 0) {
    const goal = {
      ...appliedGoal(writer, environment, options),
      detach: new Set(detach.map(({ model }) => model.key)),
    };
    await applyPlan(writer, await preparePlan(writer, goal));
    // The caller goes on with its own ledger, which must see these loads.
    return runEnvironment({ ...(await openWriter(writer)), ledger: writer.ledger }, options);
  }
  warnOfMissedTime(writer, environment.name, due);
  const failed = async (error: unknown): Promise<never> => {
    if (error instanceof UserError) await recordOutcome(writer, environment, false);
    throw error;
  };
  if (environment.swap || writer.resumed || due.some(({ loads }) => loads.length > 0)) {
    // A no is not a failed run.
    await writer.remote?.permit();
    await whileWriting(writer, () => loadDue(writer, environment, due, options.clock)).catch(failed);
  }
  const rebuilt = due.some(({ needsRebuild }) => needsRebuild)
    ? await rebuild(writer, environment, due, options)
    : due;
  const done = await autoRestate(writer, environment, rebuilt, options).catch(failed);
  if (options.select.length === 0) await recordOutcome(writer, environment, true);
  return done;
}

/**
 * What `runEnvironment` would give for all models, if it would do nothing. It trusts state, so it is only for a
 * command that has just applied a plan.
 */
export async function idleRun(
  writer: Writer,
  { environment: name, clock }: RunOptions,
): Promise<DueModel[] | undefined> {
  const { state } = writer.ledger;
  const environment = requireEnvironment(state, name);
  const selected = new Set(Object.keys(environment.release));
  const due = findDue({ state, environment, clock, now: Date.now(), selected, forced: new Set() });
  const models = due.map(({ model }) => model);
  const isIdle =
    due.every(({ loads, fresh, needsRebuild }) => loads.length + fresh.length === 0 && !needsRebuild) &&
    dueRestatements(models, environment, clock.executionTime).size === 0;
  if (!isIdle) return undefined;
  warnOfMissedTime(writer, name, due);
  await recordOutcome(writer, environment, true);
  return due;
}

/** A plan rebuilds the models that are behind their parents, now that those have loaded. */
async function rebuild(
  writer: Writer,
  environment: Environment,
  due: readonly DueModel[],
  options: RunOptions,
): Promise<DueModel[]> {
  const forced = due.flatMap(({ model, needsRebuild }) => (needsRebuild && options.force ? model.key : []));
  const plan = await preparePlan(writer, {
    ...appliedGoal(writer, environment, options),
    detach: new Set(forced),
  });
  await applyPlan(writer, plan);
  return withLoadsOf(plan, due);
}

/** Last, so that it reads what the parents have just loaded. As in SQLMesh, only prod restates by itself. */
async function autoRestate(
  writer: Writer,
  environment: Environment,
  due: DueModel[],
  options: RunOptions,
): Promise<DueModel[]> {
  const { executionTime, range } = options.clock;
  if (environment.name !== PROD || Number.isFinite(range.start) || Number.isFinite(range.end)) return due;
  const selected = due.flatMap(({ model, isSelected }) => (isSelected ? model : []));
  const named = dueRestatements(selected, environment, executionTime);
  if (named.size === 0) return due;
  const goal = appliedGoal(writer, environment, options);
  const models = goal.definitions.map(({ model }) => model);
  // A model's own setting accepts the loss of its history, but not of its readers'.
  const { restate, skipped } = planRestatement({
    models,
    named,
    allowed: new Set(named.keys()),
    shared: new Set(),
  });
  for (const { model, reason } of skipped) writer.progress.note(`${model} is not restated: ${reason}.`);
  const current = { ...(await openWriter(writer)), ledger: writer.ledger };
  const plan = await preparePlan(current, { ...goal, restate });
  await applyPlan(current, plan);
  return withLoadsOf(plan, due);
}

function appliedGoal({ ledger }: Writer, { name, release }: Environment, { clock }: RunOptions): Goal {
  return {
    environment: name,
    clock,
    definitions: appliedDefinitions(release, ledger.state),
    keepsViews: true,
  };
}

function withLoadsOf(plan: Plan, due: readonly DueModel[]): DueModel[] {
  const added = new Map(plan.models.map(({ definition, loads }) => [definition.model.key, loads]));
  return due.map((each) => ({ ...each, loads: [...each.loads, ...(added.get(each.model.key) ?? [])] }));
}

/** For `ldk check`. It writes only a change, so that a run with nothing due leaves state alone. */
async function recordOutcome({ ledger }: Writer, { name }: Environment, hasRun: boolean): Promise<void> {
  const current = requireEnvironment(ledger.state, name);
  if (hasRun !== (current.hasRun ?? false))
    await ledger.record([put('environments', name, { ...current, hasRun })]);
}

async function dueModels(writer: Writer, environment: Environment, options: RunOptions): Promise<DueModel[]> {
  const { state } = usableState(writer);
  const models = appliedDefinitions(environment.release, state).map(({ model }) => model);
  const named =
    options.select.length > 0
      ? selectModels(models, options.select, writer.config)
      : new Set(models.map(({ key }) => key));
  const selected = options.autoUpstream ? new Set([...named, ...upstreamOf(models, named)]) : named;
  const request = {
    state,
    environment,
    clock: options.clock,
    now: Date.now(),
    selected,
    forced: options.force ? named : new Set<string>(),
  };
  const due = findDue(request);
  const lost = due.find(({ deployment, table }) => deployment.table && !table);
  if (lost) {
    throw new UserError(
      `The table behind ${lost.model.key} is no longer in the warehouse, or has been redefined.`,
      {
        code: 'table-missing',
        fix: 'Run `ldk plan` to build it again.',
      },
    );
  }
  const drifted = driftedViews(writer.ledger.state, environment.name, writer.views);
  if (drifted.length > 0) throw driftError(drifted, environment.name);
  requireRunnable(
    due.filter(({ model }) => named.has(model.key)),
    options,
  );
  const unready = await askSignals(
    writer,
    due.map(({ model, fresh }) => ({ model, time: fresh })),
    {
      site: { config: writer.config, bindings: bindRelease(environment.release, state) },
      environment: environment.name,
      executionTime: options.clock.executionTime,
    },
  );
  return unready.size > 0 ? findDue({ ...request, unready }) : due;
}

async function loadDue(
  writer: Writer,
  environment: Environment,
  due: readonly DueModel[],
  { executionTime }: Clock,
): Promise<void> {
  const { name, release } = environment;
  const site = { config: writer.config, bindings: bindRelease(release, writer.ledger.state) };
  const shared = { writer, environment: name, release, executionTime, site };
  await finishSwap(writer, environment);
  await runProjectStatements(writer, 'before_all', shared);
  const loadsOf = new Map(due.map(({ model, loads }) => [model.key, loads]));
  await recordingAudits(writer, name, async (report) => {
    const work = due.map(({ model, deployment, table, loads }): ModelWork => {
      if (isEmbedded(model.kind))
        return embeddedWork({ ...shared, report }, model, (key) => loadsOf.get(key), false);
      if (!table || loads.length === 0) return { model };
      const job = jobFor({ ...shared, report }, model, { columns: deployment.columns });
      return {
        model,
        loads,
        async run(onLoad) {
          await requireWholeWindows(job.trino, job.model, site, job.shape);
          await loadServedTable(job, table, loads, onLoad);
        },
      };
    });
    if (work.some(({ run }) => run)) {
      await writer.progress.step('Run models', (step) => workThrough(writer, work, step, 'go on'));
    }
  });
  await runProjectStatements(writer, 'after_all', shared);
}
