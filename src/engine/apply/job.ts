import type { Interval, Moment, RuntimeStage } from '../../core/sql/macro-context.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { isEmbedded } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { withSecrets } from '../../project/models/secret-placeholders.ts';
import type { RenderSite } from '../bindings.ts';
import { union } from '../plan/intervals.ts';
import { NO_REVISIONS, withLoad } from '../plan/revisions.ts';
import type { Shape } from '../prepare/shapes.ts';
import type { QualityResult } from '../quality/result.ts';
import type { Load, PhysicalTable, Release } from '../state/records.ts';
import type { Writer } from '../writer.ts';
import type { AuditedPart } from './audit-records.ts';
import { slowStatementNote } from './slow-statement.ts';

/** What all the models of one plan or run share. */
export interface Execution {
  readonly writer: Writer;
  readonly environment: string;
  readonly release: Release;
  readonly site: RenderSite;
  readonly executionTime: number;
  /** Receives every audit's verdict, also when the audit then stops the work. */
  readonly report: (job: Job, part: AuditedPart, results: readonly QualityResult[]) => void;
}

/** The work on one model. */
export interface Job extends Execution {
  /** Its placeholders are filled, so it may hold secrets. */
  readonly model: Model;
  readonly shape: Shape;
  /** With the model's session properties. */
  readonly trino: Trino;
}

export function jobFor(execution: Execution, stored: Model, shape: Shape): Job {
  const { writer } = execution;
  const model = withSecrets(stored, writer.config);
  const trino = writer.trino.withSession({
    properties: model.sessionProperties,
    onReply: slowStatementNote(writer.progress, model.key),
    onEnded: ({ stats }) => writer.runLog?.noteStatement(model.key, stats),
  });
  return { ...execution, model, shape, trino };
}

export function momentOf(job: Job, stage: RuntimeStage, window: Interval | undefined): Moment {
  return {
    stage,
    window,
    executionTime: job.executionTime,
    environment: job.environment,
    thisModel: job.model.name,
  };
}

export function afterLoad(
  table: PhysicalTable,
  { covers, revisions: loaded, madeFrom }: Load,
): PhysicalTable {
  const intervals = union([...table.intervals, ...covers]);
  const began = intervals[0] ? Math.min(intervals[0].start, table.began ?? Infinity) : table.began;
  const reached = Math.max(table.reached, intervals.at(-1)?.end ?? 0);
  const revisions = loaded ? withLoad(table.revisions ?? NO_REVISIONS, loaded, covers) : table.revisions;
  return { ...table, intervals, began, reached, revisions, madeFrom, loads: (table.loads ?? 0) + 1 };
}

/** The part of the release that this model's SQL can name. */
export function reachableRelease({ release, site }: Job, start: string): Release {
  const keys = new Set([start]);
  for (const key of keys) {
    const model = site.bindings.get(key)?.model;
    if (model && (key === start || isEmbedded(model.kind))) for (const read of model.reads) keys.add(read);
  }
  return Object.fromEntries([...keys].flatMap((key) => (release[key] ? [[key, release[key]]] : [])));
}
