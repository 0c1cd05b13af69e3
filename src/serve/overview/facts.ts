import type { Interval } from '../../core/sql/macro-context.ts';
import type { NotRun } from '../../engine/current-quality.ts';
import { type ModelView, viewOf } from '../../engine/names.ts';
import { definitionOf } from '../../engine/plan/plan.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { appliedDefinitions } from '../../engine/prepare/goals.ts';
import type { QualityResult } from '../../engine/quality/result.ts';
import type { Failure } from '../../engine/state/history.ts';
import type { State } from '../../engine/state/state-store.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import type { Project } from '../../project/project.ts';
import type { Span } from './views.ts';

/** All that the views of one environment are computed from. */
export interface Facts {
  readonly config: Config;
  readonly environment: string;
  readonly state: State;
  /** As `currentQuality` gives them. */
  readonly results: readonly QualityResult[];
  readonly notRun: readonly NotRun[];
  /** What the project's files declare. Absent while one of them has a fault. */
  readonly files?: Pick<Project, 'models' | 'externalModels'> | undefined;
  /** The same, with the dq rules and the semantic files. */
  readonly checked?: CheckedProject | undefined;
  /** What would stop a plan before it is recorded, and why `files` is absent if it is. */
  readonly fileFault?: Failure | undefined;
  /** The id of the history entry whose command is still running, if any. */
  readonly running: number | undefined;
  readonly now: number;
}

/** Parents before children. None before the first plan. */
export function appliedModels({ state, environment }: Pick<Facts, 'state' | 'environment'>): Model[] {
  const release = state.environments.get(environment)?.release ?? {};
  return appliedDefinitions(release, state).map(({ model }) => model);
}

export function appliedViews({ state, environment }: Pick<Facts, 'state' | 'environment'>): ModelView[] {
  return Object.values(state.environments.get(environment)?.release ?? {}).map((deployment) => ({
    model: definitionOf(deployment, state).model,
    view: viewOf(deployment, environment),
  }));
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

export function spanOf({ start, end }: Interval): Span {
  return { start: isoTime(start), end: isoTime(end) };
}
