import type { Sql } from '../../core/sql/fragment.ts';
import type { Interval } from '../../core/sql/macro-context.ts';
import type { TableName } from '../../core/sql/names.ts';
import { macroContext } from '../../project/models/scope.ts';
import { rebind } from '../bindings.ts';
import { withStagedRows } from '../load/staging/stage-rows.ts';
import { bindDeclared } from '../python/declared-tables.ts';
import { withPythonOutput } from '../python/evaluate.ts';
import { type Job, momentOf } from './job.ts';

interface PythonBatch {
  readonly table: TableName;
  /** False while a load is yet to create the table. */
  readonly exists: boolean;
  readonly window: Interval;
  /** Whether the table's rows must go, even if the model yields none in their place. */
  readonly mustWrite: boolean;
}

/** Stages a Python model's rows for the time of `use`. As in SQLMesh, one that yields nothing leaves its table as it is. */
export function withPythonRows(
  job: Job,
  { table, exists, window, mustWrite }: PythonBatch,
  use: (rows: Sql) => Promise<void>,
): Promise<void> {
  const { model, shape, trino, writer } = job;
  const { config, uploads } = writer;
  const moment = momentOf(job, 'evaluating', window);
  const site = rebind(job.site, {
    model,
    table: exists ? table : undefined,
    columns: shape.columns,
    hidesColumns: true,
  });
  const context = { ...macroContext(model.scope, config, moment), window };
  const reader = { ...writer, trino, bind: bindDeclared(model, site, moment) };
  return withPythonOutput(model, context, reader, async ({ isNothing, fields, source, select }) => {
    if (isNothing && exists && !mustWrite) return;
    await withStagedRows({ trino, beside: table, uploads, fields, source }, (staged) =>
      use(select(staged.select)),
    );
  });
}
