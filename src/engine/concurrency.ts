export interface Task {
  readonly key: string;
  /** Keys of tasks that must succeed first. Others are ignored. */
  readonly after: readonly string[];
  readonly run: () => Promise<void>;
}

interface TaskFailure {
  readonly key: string;
  readonly error: unknown;
}

export interface TaskOutcomes {
  /** In the order of the tasks. */
  readonly failures: readonly TaskFailure[];
  readonly notRun: readonly string[];
}

/**
 * Runs up to `limit` tasks at once. A failure holds back the tasks after it, and all others too if `stopsAll`
 * says so. Every task that started has ended by the time this returns.
 */
export async function runTasks(
  tasks: readonly Task[],
  limit: number,
  stopsAll: (error: unknown) => boolean,
): Promise<TaskOutcomes> {
  const followers = new Map<string, Task[]>(tasks.map(({ key }) => [key, []]));
  const waiting = new Map<Task, number>();
  for (const task of tasks) {
    const awaited = [...new Set(task.after)].flatMap((key) => (followers.has(key) ? [key] : []));
    for (const key of awaited) followers.get(key)?.push(task);
    waiting.set(task, awaited.length);
  }
  const ready = tasks.filter((task) => waiting.get(task) === 0);
  const running = new Set<Promise<void>>();
  const errors = new Map<string, unknown>();
  let started = 0;
  let stopped = false;
  const runOne = async (task: Task): Promise<void> => {
    waiting.delete(task);
    try {
      await task.run();
    } catch (error) {
      errors.set(task.key, error);
      stopped ||= stopsAll(error);
      return;
    }
    for (const follower of followers.get(task.key) ?? []) {
      const left = (waiting.get(follower) ?? 0) - 1;
      waiting.set(follower, left);
      if (left === 0) ready.push(follower);
    }
  };
  for (;;) {
    const next = stopped || running.size >= limit ? undefined : ready[started];
    if (next) {
      started += 1;
      const promise: Promise<void> = runOne(next).finally(() => running.delete(promise));
      running.add(promise);
    } else if (running.size > 0) await Promise.race(running);
    else break;
  }
  return {
    failures: tasks.filter(({ key }) => errors.has(key)).map(({ key }) => ({ key, error: errors.get(key) })),
    notRun: [...waiting.keys()].map(({ key }) => key),
  };
}
