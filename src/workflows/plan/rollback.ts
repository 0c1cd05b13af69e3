import { UserError } from '../../core/errors.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import { rollbackGoal } from '../../engine/prepare/goals.ts';
import { type PreparedPlan, preparePlan } from '../../engine/prepare/prepare.ts';
import type { Environment } from '../../engine/state/records.ts';
import type { Writer } from '../../engine/writer.ts';
import { seedOf } from '../../project/models/kinds/model-kinds.ts';
import { checkQuality } from '../audit/quality-steps.ts';
import type { AllowOptions } from './allowances.ts';
import { offerPlan, type Review } from './plan.ts';
import { readableFiles } from './readable-files.ts';

/** Offers the plan that returns an environment to its previous release. */
export async function rollBack(
  writer: Writer,
  environment: Environment,
  options: AllowOptions & { readonly clock: Clock; readonly gateway?: string | undefined },
  review: Review,
): Promise<{ plan: PreparedPlan; applied: boolean }> {
  const { config, progress } = writer;
  const { clock, gateway } = options;
  const plan = await prepareRollback(writer, environment, clock);
  if (!(await offerPlan(writer, plan, options, review))) return { plan, applied: false };
  // The files may be what the user is rolling back from, so their fault is no failure here.
  const { files, fault } = await readableFiles(config.root, progress, gateway);
  await checkQuality(writer, files, { environment: environment.name, executionTime: clock.executionTime });
  if (fault) progress.warn(`No check has run, because a file has a fault: ${fault.message}`);
  return { plan, applied: true };
}

async function prepareRollback(
  writer: Writer,
  environment: Environment,
  clock: Clock,
): Promise<PreparedPlan> {
  const plan = await preparePlan(writer, rollbackGoal(writer.ledger.state, environment, clock));
  // State keeps no seed's rows, and the file may have changed since.
  const lostSeed = plan.models.find(
    ({ definition, placement }) => seedOf(definition.model.kind) && placement.action === 'create',
  );
  if (!lostSeed) return plan;
  const { key } = lostSeed.definition.model;
  throw new UserError(`The earlier rows of the seed ${key} are no longer in the warehouse.`, {
    code: 'table-missing',
    fix: 'Restore the earlier files and run `ldk plan`.',
  });
}
