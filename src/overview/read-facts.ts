import { hostname } from 'node:os';
import { type CheckedProject, loadCheckedProject } from '../engine/checked-project.ts';
import { UserError } from '../errors.ts';
import { silentProgress } from '../progress.ts';
import type { Config } from '../project/config.ts';
import { declaredChecks, distinctChecks, latestResults } from '../quality/latest.ts';
import { newestFirst } from '../state/history.ts';
import type { State, StateStore } from '../state/state-store.ts';
import { appliedModels, type Facts } from './facts.ts';

/** A pid is used again in time, and one on another machine cannot be looked up at all. */
const LONGEST_COMMAND_MS = 12 * 3_600_000;

type StoreAccess = <T>(work: (store: StateStore) => Promise<T>) => Promise<T>;

/** Needs no cluster, and no applied plan. The files say which checks still exist, as they do for `ldk audit`. */
export async function readFacts(config: Config, environment: string, withStore: StoreAccess): Promise<Facts> {
  const { state, history } = await withStore(async (store) => ({
    state: await store.read(),
    history: await store.qualityHistory(environment),
  }));
  const running = runningCommand(state, Date.now());
  const files = await readableFiles(config.root);
  const checks = files
    ? declaredChecks(files.project, files.packs, appliedModels({ state, environment }))
    : distinctChecks(history);
  return {
    config,
    environment,
    state,
    results: latestResults(checks, history).results,
    files: files?.project,
    running,
    now: Date.now(),
  };
}

/** Commands take turns, so only the newest entry can be running. Any other without an end was killed. */
export function runningCommand({ history }: State, now: number): number | undefined {
  const [newest] = newestFirst(history);
  if (!newest || newest.end || now - newest.startedAt > LONGEST_COMMAND_MS) return undefined;
  return newest.process.host !== hostname() || isAlive(newest.process.pid) ? newest.id : undefined;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

/** A half-edited file must not hide what was applied. */
function readableFiles(root: string): Promise<CheckedProject | undefined> {
  return loadCheckedProject(root, silentProgress, { skipLinter: true, skipTests: true }).catch(
    (error: unknown) => {
      if (error instanceof UserError) return undefined;
      throw error;
    },
  );
}
