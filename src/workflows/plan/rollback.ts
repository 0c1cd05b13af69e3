import { UserError } from '../../core/errors.ts';
import type { Clock } from '../../engine/plan/schedule.ts';
import { rollbackGoal } from '../../engine/prepare/goals.ts';
import { type PreparedPlan, preparePlan } from '../../engine/prepare/prepare.ts';
import type { Environment } from '../../engine/state/records.ts';
import type { Writer } from '../../engine/writer.ts';

/** The plan that returns an environment to its previous release. */
export async function prepareRollback(
  writer: Writer,
  environment: Environment,
  clock: Clock,
): Promise<PreparedPlan> {
  const plan = await preparePlan(writer, rollbackGoal(writer.ledger.state, environment, clock));
  // State keeps no seed's rows, and the file may have changed since.
  const lostSeed = plan.models.find(
    ({ definition, placement }) => definition.model.kind.name === 'SEED' && placement.action === 'create',
  );
  if (!lostSeed) return plan;
  const { key } = lostSeed.definition.model;
  throw new UserError(`The earlier rows of the seed ${key} are no longer in the warehouse.`, {
    code: 'table-missing',
    fix: 'Restore the earlier files and run `ldk plan`.',
  });
}
