import { hostname } from 'node:os';
import { asUserError, UserError } from '../../core/errors.ts';
import { silentProgress } from '../../core/progress.ts';
import { currentQuality } from '../../engine/current-quality.ts';
import { type CheckedProject, loadCheckedProject } from '../../engine/prepare/checked-project.ts';
import { lintFailure, lintProject } from '../../engine/quality/lint.ts';
import { loadUnitTests } from '../../engine/quality/unit/read-tests.ts';
import { newestFirst } from '../../engine/state/history.ts';
import type { State, StateStore } from '../../engine/state/state-store.ts';
import { askedGateway, type Config } from '../../project/config/config.ts';
import type { Project } from '../../project/project.ts';
import type { Facts } from './facts.ts';

/** A pid is used again in time, and one on another machine cannot be looked up at all. */
const LONGEST_COMMAND_MS = 12 * 3_600_000;

type StoreAccess = <T>(work: (store: StateStore) => Promise<T>) => Promise<T>;

/** Needs no cluster, and no applied plan. The files say what the checks now are, as they do for `ldk audit`. */
export async function readFacts(config: Config, environment: string, withStore: StoreAccess): Promise<Facts> {
  const { state, history } = await withStore(async (store) => ({
    state: await store.read(),
    history: await store.qualityHistory(environment),
  }));
  const running = runningCommand(state, Date.now());
  const read = await readableFiles(config);
  const [files, fault] =
    read instanceof UserError ? [undefined, read] : [read, await lintFault(read.project)];
  return {
    config,
    environment,
    state,
    ...currentQuality({ config: files?.project.config ?? config, environment, state, history, files }),
    files: files?.project,
    checked: files,
    fileFault: fault && {
      message: fault.message,
      place: fault.place,
      details: fault.details,
      fix: fault.fix,
    },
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

/** The linter and a test that cannot be read stop a plan before it records anything, yet hide nothing of the models. */
function lintFault(project: Project): Promise<UserError | undefined> {
  return loadUnitTests(project)
    .then((tests) => lintFailure(lintProject(project, tests)))
    .catch(asUserError);
}

/** A half-edited file must not hide what was applied. */
function readableFiles(config: Config): Promise<CheckedProject | UserError> {
  return loadCheckedProject(config.root, silentProgress, {
    skipLinter: true,
    skipTests: true,
    gateway: askedGateway(config),
  }).catch((error: unknown) => {
    if (error instanceof UserError) return error;
    throw error;
  });
}
