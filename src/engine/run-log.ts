import { hostname } from 'node:os';
import { UserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';
import { isQueryLink } from '../core/trino/query-error.ts';
import type { StatementStats } from '../core/trino/trino.ts';
import { count } from '../core/words.ts';
import type { Config } from '../project/config/config.ts';
import { sqlMask } from '../project/secrets.ts';
import { union } from './plan/intervals.ts';
import { withStatement } from './query-profile/usage.ts';
import {
  crowdedOut,
  type Ending,
  type Failure,
  type HistoryEntry,
  type ModelLoad,
  newestFirst,
  type Usage,
} from './state/history.ts';
import type { Ledger } from './state/ledger.ts';
import type { Load } from './state/records.ts';
import { put, remove, type StateChange } from './state/state-store.ts';

const MAX_TEXT_LENGTH = 600;
const MAX_DETAILS = 12;

/** Collects one command's entry in the run history. */
export interface RunLog {
  /** Marks the start of real work. The changes ride on a write that the command makes anyway. */
  open(): StateChange[];
  /** Does one model's work, and notes how it went. */
  track(model: string, loads: readonly Load[], work: () => Promise<void>, isView?: boolean): Promise<void>;
  /** A query that does not filter by its window gives the same such rows to every batch, and they count once. */
  noteUntimed(model: string, rows: number, checksum: string): void;
  untimedRows(): UntimedRows[];
  noteStatement(model: string, stats: StatementStats): void;
}

/** How many rows of a time-range model were left out, because their time column held no time. */
export interface UntimedRows {
  readonly model: string;
  readonly rows: number;
}

export function untimedText({ model, rows }: UntimedRows): string {
  return `Left out of ${model}: ${count(rows, 'row')} whose time_column is NULL or no time.`;
}

export type Heading = Pick<HistoryEntry, 'command' | 'environment'>;

/** Gives `work` the writer with a run log, and records the outcome if there was work to do or it failed. */
export async function withRunLog<
  W extends { readonly ledger: Ledger; readonly config: Config; readonly progress: Progress },
  T,
>(writer: W, heading: Heading, work: (writer: W & { readonly runLog: RunLog }) => Promise<T>): Promise<T> {
  const runLog = createRunLog(writer.ledger, writer.config, heading);
  const result = await work({ ...writer, runLog }).catch(async (error: unknown) => {
    // What was loaded before the fault stays, and no result will tell of it.
    for (const each of runLog.untimedRows()) writer.progress.warn(untimedText(each));
    // The first fault is the one to report. An entry that stays open reads as interrupted.
    await runLog.close({ error }).catch(() => {});
    throw error;
  });
  await runLog.close();
  return result;
}

interface OpenRunLog extends RunLog {
  close(thrown?: { readonly error: unknown }): Promise<void>;
}

function createRunLog(ledger: Ledger, config: Config, heading: Heading): OpenRunLog {
  const earlier = newestFirst(ledger.state.history);
  const loads: ModelLoad[] = [];
  const id = (earlier[0]?.id ?? 0) + 1;
  const entryFrom = (startedAt: number): HistoryEntry => ({
    ...heading,
    id,
    startedAt,
    process: { host: hostname(), pid: process.pid },
    loads,
  });
  const storing = (entry: HistoryEntry): StateChange[] => [
    put('history', String(id), entry),
    ...crowdedOut(earlier, entry).map((old) => remove('history', String(old.id))),
  ];
  const createdAt = Date.now();
  let opened: HistoryEntry | undefined;
  const untimed = new Map<string, UntimedRows>();
  const untimedOf = (key: string): number =>
    [...untimed.values()].reduce((sum, { model, rows }) => (model === key ? sum + rows : sum), 0);
  const usages = new Map<string, Usage>();
  return {
    noteStatement(model, stats) {
      usages.set(model, withStatement(usages.get(model), stats));
    },
    noteUntimed(model, rows, checksum) {
      if (rows > 0) untimed.set(`${model} ${checksum}`, { model, rows });
    },
    untimedRows: () => loads.flatMap(({ model, untimedRows: rows }) => (rows ? [{ model, rows }] : [])),
    open() {
      if (opened) return [];
      opened = entryFrom(Date.now());
      return storing(opened);
    },
    async track(model, planned, work, isView) {
      const startedAt = Date.now();
      const note = (outcome: Ending, error?: string): void => {
        const intervals = union(planned.flatMap(({ window }) => window ?? []));
        const durationMs = Date.now() - startedAt;
        const untimedRows = untimedOf(model) || undefined;
        loads.push({
          model,
          startedAt,
          durationMs,
          outcome,
          batches: planned.length,
          isView: isView || undefined,
          intervals,
          untimedRows,
          error,
          usage: usages.get(model),
        });
      };
      await work().catch((error: unknown) => {
        note(endingOf(error), failureOf(error, config)?.message);
        throw error;
      });
      note('success');
    },
    async close(thrown) {
      if (!opened && !(thrown && isWorthKeeping(thrown.error, config))) return;
      const end = thrown
        ? { at: Date.now(), outcome: endingOf(thrown.error), error: failureOf(thrown.error, config) }
        : { at: Date.now(), outcome: 'success' as const };
      await ledger.record(storing({ ...(opened ?? entryFrom(createdAt)), end }));
    },
  };
}

/**
 * Of what ends a command before it has written, a mistyped flag and a Ctrl-C say nothing about the project.
 * Another cluster's state is left alone, because the user has not yet agreed to any write there.
 */
function isWorthKeeping(error: unknown, { remote }: Config): boolean {
  return !remote && endingOf(error) === 'failed' && !(error instanceof UserError && error.exitCode === 2);
}

function endingOf(error: unknown): Ending {
  return error instanceof Error && error.name === 'AbortError' ? 'interrupted' : 'failed';
}

/** Trino's errors can quote the SQL and the rows, and with them a variable that is a secret. */
function failureOf(error: unknown, config: Config): Failure | undefined {
  if (endingOf(error) === 'interrupted') return undefined;
  const mask = sqlMask(config);
  const kept = (text: string): string => shorten(mask(text));
  if (!(error instanceof UserError))
    return { message: kept(String(error)), details: [], fix: 'See what the command printed.' };
  const { message, place, details, fix } = error;
  return {
    message: kept(message),
    place,
    details: details
      .filter((line) => !isQueryLink(line))
      .slice(0, MAX_DETAILS)
      .map(kept),
    fix: kept(fix),
  };
}

function shorten(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH).replace(/\p{Cs}$/u, '')}…` : text;
}
