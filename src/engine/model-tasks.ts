import { UserError } from '../core/errors.ts';
import { ConnectionError } from '../core/trino/connection-error.ts';
import { runTasks, type Task, type TaskOutcomes } from './concurrency.ts';
import type { Workspace } from './workspace.ts';

/** Whether an error says something of a model, and not of ldk or the cluster. */
export function isModelFault(error: unknown): error is UserError {
  return error instanceof UserError && !(error instanceof ConnectionError);
}

/** Runs tasks whose keys are those of models. A command that keeps going hears of every model that fails. */
export async function runModelTasks(
  { config, onModelFailure }: Workspace,
  tasks: readonly Task[],
  stopsAll: (error: unknown) => boolean = () => true,
): Promise<TaskOutcomes> {
  const outcomes = await runTasks(
    tasks,
    config.concurrentTasks,
    onModelFailure ? (error) => !isModelFault(error) : stopsAll,
  );
  for (const { key, error } of outcomes.failures) {
    if (onModelFailure && !isModelFault(error)) throw error;
    if (isModelFault(error)) onModelFailure?.(key, error);
  }
  return outcomes;
}
