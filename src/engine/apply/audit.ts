import type { Resolver } from '../../core/sql/bind-tables.ts';
import { type Sql, sql } from '../../core/sql/fragment.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import { quoteColumns, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { hasIndependentWindows } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse } from '../../project/models/model.ts';
import { between, boundsOf, timeColumnOf } from '../../project/models/write/time-column.ts';
import { auditSpan } from '../audit-span.ts';
import { resolver } from '../bindings.ts';
import { auditFailure, runAudits } from '../quality/audits.ts';
import type { QualityResult } from '../quality/result.ts';
import type { AuditedPart } from './audit-records.ts';
import { type Job, momentOf } from './job.ts';
import { auditedCount, sizedJob } from './small-queries.ts';

/** Audits `rows` as the model's rows, and throws if a blocking audit fails. `size` is about how many there are. */
export async function audit(
  job: Job,
  audits: readonly AuditUse[],
  rows: Sql,
  window: Interval | undefined,
  size?: number,
): Promise<void> {
  if (audits.length === 0) return;
  const { trino } = await sizedJob(job, auditedCount(audits, size));
  const moment = momentOf(job, 'auditing', window);
  const others = resolver(job.site, moment);
  const resolve: Resolver = (name) => (tableKey(name) === job.model.key ? { query: rows } : others(name));
  const results = await runAudits({
    trino,
    config: job.site.config,
    model: { ...job.model, audits },
    moment,
    resolve,
  });
  reportOrThrow(job, hasIndependentWindows(job.model.kind) ? 'window' : 'load', results);
}

/** The same for the model as its readers find it, in the time of `batches`. */
export async function auditAsRead(
  job: Job,
  audits: readonly AuditUse[],
  batches: readonly Interval[],
): Promise<void> {
  const { trino, site, model } = job;
  const moment = momentOf(job, 'auditing', undefined);
  reportOrThrow(job, 'table', await auditSpan({ trino, site, model: { ...model, audits }, moment, batches }));
}

function reportOrThrow(job: Job, part: AuditedPart, results: readonly QualityResult[]): void {
  job.report(job, part, results);
  const failure = auditFailure(results);
  if (failure) throw failure;
}

/** What audits see of a table: for a time-range model only the window, and otherwise all of it. */
export function auditedRows(
  { model, shape: { columns } }: Job,
  table: TableName,
  window: Interval | undefined,
): Sql {
  const all = sql`SELECT ${quoteColumns(columns)} FROM ${quoteTable(table)}`;
  const column = window && timeColumnOf(model, columns);
  return column ? sql`${all} WHERE ${between(column, boundsOf(column, window))}` : all;
}
