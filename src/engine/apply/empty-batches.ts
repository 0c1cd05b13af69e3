import { joinSql, sql } from '../../core/sql/fragment.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { AuditUse } from '../../project/models/model.ts';
import { timeColumnOf } from '../../project/models/write/time-column.ts';
import { renderQuery } from '../bindings.ts';
import { windowFor } from '../plan/intervals.ts';
import type { Load } from '../state/records.ts';
import { type Job, momentOf } from './job.ts';

/** With fewer, the statements that look ahead would save little. */
const LEAST_BATCHES = 32;
/** Of one statement, whose stages Trino limits. */
const MOST_WINDOWS = 32;
/** How many batches with rows may go by between two looks. */
const LONGEST_PAUSE = 16;
const MAY_READ_WINDOW = /(start|end)_(d|ts|epoch|millis|hour)|jinja_|"window"/i;

/**
 * Says of each batch of a new time-range table, in order, whether it can be left out because its query gives no row.
 * Years of small batches are mostly empty over local data, and each would cost six statements.
 */
export function emptyBatches(
  job: Job,
  loads: readonly Load[],
  audits: readonly AuditUse[],
): (index: number) => Promise<boolean> {
  const { model, shape, site } = job;
  const column = timeColumnOf(model, shape.columns);
  const onlyWrites =
    model.query && !model.readsItself && model.preStatements.length + model.postStatements.length === 0;
  if (!column || !onlyWrites || loads.length < LEAST_BATCHES || MAY_READ_WINDOW.test(JSON.stringify(audits)))
    return async () => false;

  const empty = new Set<number>();
  let [next, width, pause] = [0, 2, 1];
  const lookAhead = async (): Promise<void> => {
    const ahead = loads
      .slice(next, next + width)
      .map(({ window }, offset) => ({ window, index: next + offset }));
    const tests = ahead.map(({ window, index }) => {
      const query = renderQuery(
        model,
        site,
        momentOf(job, 'evaluating', window && windowFor(column, window)),
      );
      return sql`(SELECT ${String(index)} FROM (\n${query}\n) LIMIT 1)`;
    });
    const result = await job.trino.query(joinSql(tests, '\nUNION ALL ')).catch((error: unknown) => {
      // The batch itself will show a fault of the model's.
      if (!(error instanceof QueryError)) throw error;
    });
    const filled = new Set(result?.rows.flat());
    for (const { index } of ahead) if (result && !filled.has(index)) empty.add(index);
    const isBare = result && filled.size === 0;
    next += ahead.length + (isBare ? 0 : pause);
    [width, pause] = isBare
      ? [Math.min(width * 2, MOST_WINDOWS), 1]
      : [2, Math.min(pause * 2, LONGEST_PAUSE)];
  };
  // The audits say the same of every empty batch, so one is loaded for them.
  let isAudited = audits.length === 0;
  return async (index) => {
    if (index === next) await lookAhead();
    if (!empty.has(index)) return false;
    const wasAudited = isAudited;
    isAudited = true;
    return wasAudited;
  };
}
