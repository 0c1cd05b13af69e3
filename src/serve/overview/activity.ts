import {
  type HistoryEntry,
  type ModelLoad,
  newestFirst,
  type RecordedCommand,
} from '../../engine/state/history.ts';
import { type Facts, isoTime, spanOf } from './facts.ts';
import type { Command, CommandSummary, ModelRun } from './views.ts';

interface ActivityFilter {
  readonly command?: RecordedCommand | undefined;
  /** A model's key: only the commands that worked on it, and only its loads. */
  readonly model?: string | undefined;
}

/** The environment's plans, runs and rollbacks, newest first. */
export function activityOf(facts: Facts, { command, model }: ActivityFilter = {}): Command[] {
  return entriesOf(facts)
    .filter((entry) => command === undefined || entry.command === command)
    .map((entry) => ({
      ...summaryOf(entry, facts),
      loads: entry.loads
        .filter((load) => model === undefined || load.model === model)
        .sort((a, b) => Number(b.outcome === 'failed') - Number(a.outcome === 'failed'))
        .map((load) => runOf(load, entry)),
    }))
    .filter(({ loads }) => model === undefined || loads.length > 0);
}

/** Newest first. */
export function entriesOf({ state, environment }: Facts): HistoryEntry[] {
  return newestFirst(state.history).filter((entry) => entry.environment === environment);
}

export function summaryOf(entry: HistoryEntry, { running }: Facts): CommandSummary {
  const { id, command, environment, startedAt, end, loads } = entry;
  return {
    id,
    command,
    environment,
    startedAt: isoTime(startedAt),
    durationMs: end && end.at - startedAt,
    outcome: isIdle(entry) ? 'idle' : (end?.outcome ?? (id === running ? 'running' : 'interrupted')),
    error: end?.error,
    models: loads.length,
  };
}

/** A run for which `ldk run` says "Nothing to run". */
export function isIdle({ command, end, loads }: HistoryEntry): boolean {
  return command === 'run' && end?.outcome === 'success' && loads.every(({ isView }) => isView);
}

function runOf(load: ModelLoad, { id, command }: HistoryEntry): ModelRun {
  return {
    commandId: id,
    command,
    ...load,
    startedAt: isoTime(load.startedAt),
    intervals: load.intervals.map(spanOf),
  };
}
