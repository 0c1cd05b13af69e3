import type { Place } from '../../core/errors.ts';
import type { Interval } from '../../core/sql/macro-context.ts';

export type RecordedCommand = 'plan' | 'run' | 'rollback';

export type Ending = 'success' | 'failed' | 'interrupted';

/** One plan, run or rollback that did work or failed. Times are milliseconds since the epoch. */
export interface HistoryEntry {
  /** One more than that of the entry before it. */
  readonly id: number;
  readonly command: RecordedCommand;
  readonly environment: string;
  readonly startedAt: number;
  /** Who to look for while there is no `end`: the command is either still running or was killed. */
  readonly process: { readonly host: string; readonly pid: number };
  readonly end?: { readonly at: number; readonly outcome: Ending; readonly error?: Failure | undefined };
  /** In the order in which they ended. */
  readonly loads: readonly ModelLoad[];
}

/** All that one command did to one model. */
export interface ModelLoad {
  readonly model: string;
  readonly startedAt: number;
  readonly durationMs: number;
  readonly outcome: Ending;
  readonly batches: number;
  /** Set for a model that holds no rows, which a run only renews and audits. */
  readonly isView?: true | undefined;
  /** What it set out to load. Empty for a kind that has no window. */
  readonly intervals: readonly Interval[];
  /** Rows that were left out, because their time column held no time. */
  readonly untimedRows?: number | undefined;
  readonly error?: string | undefined;
  /** Absent from what 0.1.0 recorded. */
  readonly usage?: Usage | undefined;
}

/** What Trino counted for some statements. The peak is that of the largest, and the rest are sums. */
export interface Usage {
  readonly cpuMs: number;
  readonly rows: number;
  readonly bytes: number;
  readonly exchangeBytes: number;
  readonly spilledBytes: number;
  readonly peakMemoryBytes: number;
}

/** A load of one model that succeeded. */
export interface TimedLoad {
  readonly commandId: number;
  readonly command: RecordedCommand;
  /** In ISO 8601. */
  readonly startedAt: string;
  readonly durationMs: number;
  readonly usage?: Usage | undefined;
}

export interface ModelTiming extends TimedLoad {
  readonly model: string;
  readonly previous?: TimedLoad | undefined;
}

export interface Failure {
  readonly message: string;
  readonly place?: Place | undefined;
  readonly details: readonly string[];
  readonly fix: string;
}

/** Every command reads the whole of state, so history must stay small. */
export const KEPT_ENTRIES = 200;
export const KEPT_LOADS = 5_000;

export function newestFirst(history: ReadonlyMap<string, HistoryEntry>): HistoryEntry[] {
  return [...history.values()].sort((a, b) => b.id - a.id);
}

/** Those of `earlier`, newest first, for which `added` leaves no room. */
export function crowdedOut(earlier: readonly HistoryEntry[], added: HistoryEntry): HistoryEntry[] {
  let loads = added.loads.length;
  return earlier.filter((entry, index) => {
    loads += entry.loads.length;
    return index + 2 > KEPT_ENTRIES || loads > KEPT_LOADS;
  });
}

/** An error can quote rows, so `message` takes the place of each. */
export function withoutErrors({ end, loads, ...entry }: HistoryEntry, message: string): HistoryEntry {
  const error = end?.error && {
    message,
    place: end.error.place,
    details: [],
    fix: 'See what the command printed.',
  };
  return {
    ...entry,
    end: end && { ...end, error },
    loads: loads.map((load) => ({ ...load, error: load.error && message })),
  };
}
