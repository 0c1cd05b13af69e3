import { applyPlan } from '../../engine/apply/apply-plan.ts';
import type { HistoryRisk } from '../../engine/plan/history-risk.ts';
import { refusedInProd } from '../../engine/plan/promotion.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import {
  appliedDefinitions,
  type Destination,
  goalFromFiles,
  type RestatementGoal,
  requireEnvironment,
  restatementGoal,
} from '../../engine/prepare/goals.ts';
import { hasQuietEdits, hasWork, type PreparedPlan, preparePlan } from '../../engine/prepare/prepare.ts';
import { requireRestated } from '../../engine/unloaded-time.ts';
import type { Writer } from '../../engine/writer.ts';
import type { Model } from '../../project/models/model.ts';
import { checkQuality, passUnitTests } from '../audit/quality-steps.ts';
import { type AllowOptions, allowancesFrom, warnOfRisks } from './allowances.ts';
import { loadChangedFixtures } from './changed-fixtures.ts';
import { keepingGoing, type Unbuilt } from './keep-going.ts';
import { noteUnappliedEdits } from './unapplied-edits.ts';

interface PlanRequest extends Destination, AllowOptions {
  /** Takes edits from these models only. */
  readonly selectModel?: readonly string[] | undefined;
  /** Loads these applied models again, and takes no edits. */
  readonly restateModel?: readonly string[] | undefined;
  readonly explain?: boolean | undefined;
}

/** The user's part in a plan. */
export interface Review {
  /** Before the plan is judged. It may refuse the plan by throwing. */
  show(plan: PreparedPlan): Promise<void>;
  /** Asked only about a plan that is safe, and that changes something. */
  accepts(): Promise<boolean>;
}

/** `ldk plan`. `promotionRisks` are the changes that the plan for prod will refuse. */
export async function planProject(
  opened: Writer,
  checked: CheckedProject,
  request: PlanRequest,
  review: Review,
): Promise<{
  plan: PreparedPlan;
  accepted: boolean;
  promotionRisks: HistoryRisk[];
  unbuilt: readonly Unbuilt[];
}> {
  const { environment, clock } = request;
  await loadChangedFixtures(opened, checked.project, request);
  return keepingGoing(opened, checked, async (writer, held) => {
    const plan = await makePlan(writer, checked, request, held);
    const risks = request.restateModel ? [] : promotionRisks(plan, request);
    const accepted = await offerPlan(writer, plan, request, review);
    if (accepted) await checkQuality(writer, checked, { environment, executionTime: clock.executionTime });
    return { plan, accepted, promotionRisks: risks };
  });
}

/** A plan whose models have passed their unit tests. Those in `held` stay as they were applied. */
export async function makePlan(
  writer: Writer,
  checked: CheckedProject,
  request: PlanRequest,
  held: ReadonlySet<string>,
): Promise<PreparedPlan> {
  const { environment, clock, selectModel = [], restateModel } = request;
  if (restateModel) {
    const goal = restating(writer, checked.project.models, request, { environment, clock });
    const plan = await preparePlan(writer, goal);
    requireRestated(plan, goal.selections);
    return plan;
  }
  const goal = goalFromFiles(writer, checked, selectModel, { environment, clock }, held);
  const plan = await preparePlan(writer, goal).catch(async (error: unknown) => {
    const { withAllMissingSources } = await import('../missing-sources/missing-sources.ts');
    throw await withAllMissingSources(error, writer.trino, checked.project);
  });
  const planned = new Set(goal.definitions.map(({ model }) => model.key));
  const tests = checked.tests.filter(({ model }) => planned.has(model.key) && !held.has(model.key));
  await passUnitTests(writer, { ...checked, tests }, plan.shapes);
  return plan;
}

/** Shows the plan, and applies it if it is safe and accepted. True if it did. */
export async function offerPlan(
  writer: Writer,
  plan: PreparedPlan,
  options: Pick<PlanRequest, keyof AllowOptions | 'explain'>,
  review: Review,
): Promise<boolean> {
  await review.show(plan);
  warnOfRisks(writer, plan, options);
  if (options.explain) return false;
  const asksForQuietEdits = writer.remote !== undefined && !hasWork(plan) && hasQuietEdits(plan);
  if (asksForQuietEdits) {
    writer.progress.note(
      "Some edits, such as those to comments, change no table. The gateway's state takes them only if the plan is applied.",
    );
  }
  const needsConsent = hasWork(plan) || asksForQuietEdits;
  if (needsConsent && !(await review.accepts())) return false;
  await applyPlan(writer, plan);
  return true;
}

function restating(
  writer: Writer,
  local: readonly Model[],
  options: PlanRequest,
  destination: Destination,
): RestatementGoal {
  const { state } = writer.ledger;
  const applied = appliedDefinitions(requireEnvironment(state, destination.environment).release, state);
  const { destructive } = allowancesFrom(
    options,
    applied.map(({ model }) => model),
    writer.config,
  );
  const goal = restatementGoal(writer, options.restateModel ?? [], destructive, destination);
  for (const { model, reason } of goal.skipped) writer.progress.note(`${model} is not restated: ${reason}.`);
  noteUnappliedEdits(writer, local, destination.environment);
  return goal;
}

/** With a selection, the other models are not the files', so they say nothing of prod's plan. */
function promotionRisks(plan: PreparedPlan, { selectModel }: PlanRequest): HistoryRisk[] {
  const risks = refusedInProd(plan, (key) => plan.release[key]?.columns ?? []);
  const changed = new Set([
    ...plan.removed.map(({ before }) => before.model.key),
    ...plan.models.flatMap(({ change, definition }) => (change.category ? definition.model.key : [])),
  ]);
  return selectModel ? risks.filter(({ model }) => changed.has(model)) : risks;
}
