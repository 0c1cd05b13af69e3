import { UserError } from '../../core/errors.ts';
import type { Step } from '../../core/progress.ts';
import { withQueryLink } from '../../core/trino/query-error.ts';
import { count } from '../../core/words.ts';
import { reach } from '../../project/models/graph.ts';
import { isMaterialized } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import type { TaskOutcomes } from '../concurrency.ts';
import { runModelTasks } from '../model-tasks.ts';
import { mayWriteTo } from '../plan/rollups.ts';
import type { Load } from '../state/records.ts';
import type { Workspace } from '../workspace.ts';

/** Hears that a model's batch, counted from 0, is starting. */
export type OnLoad = (index: number, total: number) => void;

export interface ModelWork {
  readonly model: Model;
  readonly loads?: readonly Load[];
  /** Absent for a model with nothing to do, through which its readers still wait for its parents. */
  readonly run?: ((onLoad: OnLoad) => Promise<void>) | undefined;
}

/** Does each model's work after that of the models it reads, several at once. Throws if any fails. */
export async function workThrough(
  workspace: Workspace,
  work: readonly ModelWork[],
  step: Step,
  onFailure: 'stop' | 'go on',
): Promise<void> {
  const { runLog } = workspace;
  const total = work.filter(({ run }) => run).length;
  const active = new Map<string, string>();
  let done = 0;
  const show = (): void => step.update([`${done}/${total}`, ...active.values()].join(' · '));
  const after = waitingOrder(work.map(({ model }) => model));
  const tasks = work.map(({ model: { key, name, kind }, loads: planned = [], run }) => ({
    key,
    after: after.get(key) ?? [],
    async run() {
      if (!run) return;
      const label = `${name.schema}.${name.table}`;
      const onLoad = (index: number, loads: number): void => {
        active.set(key, loads > 1 ? `${label} (batch ${index + 1}/${loads})` : label);
        show();
      };
      onLoad(0, 1);
      const tracked = runLog?.track(key, planned, () => run(onLoad), !isMaterialized(kind));
      await (tracked ?? run(onLoad))
        .catch((error: unknown) => Promise.reject(withQueryLink(error)))
        .finally(() => active.delete(key));
      done += 1;
      show();
    },
  }));
  const outcomes = await runModelTasks(
    workspace,
    tasks,
    (error) => onFailure === 'stop' || !(error instanceof UserError),
  );
  show();
  const busy = new Set(work.flatMap(({ model, run }) => (run ? [model.key] : [])));
  throwFailures({ ...outcomes, notRun: outcomes.notRun.filter((key) => busy.has(key)) }, work);
}

/**
 * A model also waits for those that its audits read, and a rollup for those whose statements may change the rows
 * under it, unless they wait for it.
 */
function waitingOrder(models: readonly Model[]): Map<string, string[]> {
  const after = new Map(models.map(({ key, reads }) => [key, [...reads]]));
  const upstream = (key: string): Set<string> => reach([key], (each) => after.get(each) ?? []);
  const writersOf = (keys: ReadonlySet<string>): string[] =>
    models.flatMap((model) => (mayWriteTo(model, keys) ? model.key : []));
  for (const { key, audits, isRollup } of models) {
    const audited = audits.flatMap(({ custom }) => custom?.reads ?? []);
    for (const other of isRollup ? writersOf(upstream(key)) : audited) {
      const closesLoop = other === key || upstream(other).has(key);
      if (!closesLoop) after.get(key)?.push(other);
    }
  }
  return after;
}

function throwFailures({ failures, notRun }: TaskOutcomes, work: readonly ModelWork[]): void {
  const { key, error } =
    failures.find((failure) => !(failure.error instanceof UserError)) ?? failures[0] ?? {};
  if (key === undefined) return;
  if (!(error instanceof UserError)) throw error;
  const others = failures
    .filter((other) => other.error !== error)
    .map((other) => `Also: ${describeFailure(other.key, other.error as Error)}`);
  const held = notRun.length > 0 ? [`Not run: ${count(notRun.length, 'model')}, such as ${notRun[0]}`] : [];
  throw new UserError(describeFailure(key, error), {
    code: error.code,
    place: error.place ?? work.find(({ model }) => model.key === key)?.model.place,
    details: [...error.details, ...others, ...held],
    fix: error.fix,
    cause: error,
  });
}

function describeFailure(key: string, { message }: Error): string {
  return message.includes(key) ? message : `${key} failed: ${message}`;
}
