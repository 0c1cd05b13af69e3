import { UserError, unsupported } from '../../core/errors.ts';
import type { Moment, RuntimeStage } from '../../core/sql/macro-context.ts';
import { type Column, tableKey } from '../../core/sql/names.ts';
import type { Describe } from '../../core/trino/describe-together.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import { rulesOf, seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { SeedKind } from '../../project/models/kinds/seed.ts';
import type { Model } from '../../project/models/model.ts';
import { timeColumnOf } from '../../project/models/write/time-column.ts';
import { type RenderSite, rebind, renderQuery } from '../bindings.ts';
import { modelColumns } from '../columns.ts';
import type { DataFile } from '../load/data-file.ts';
import { addUnits, floorTo } from '../plan/intervals.ts';
import { standInsForCreated, tablesCreatedBefore } from './created-tables.ts';

/** What a model's rows look like. */
export interface Shape {
  readonly columns: readonly Column[];
  /** The query's own columns. Absent when they cannot be known before the model's statements run. */
  readonly queried?: readonly Column[] | undefined;
  readonly seed?: DataFile | undefined;
}

/** Has Trino check the model's query, without running it. */
export async function describeModel(
  describe: Describe,
  model: Model,
  site: RenderSite,
  executionTime: number,
): Promise<Shape> {
  const shape = await readShape(describe, model, site, executionTime);
  // Refuses one that cannot be compared with a time.
  timeColumnOf(model, shape.columns);
  if ('location' in model.physicalProperties) {
    throw unsupported(
      'the physical property `location`, which versions of a table cannot share',
      model.place,
    );
  }
  return shape;
}

/** The interval before `executionTime`: a likely moment for a check that loads nothing. */
export function trialMoment(model: Model, stage: RuntimeStage, executionTime: number): Moment {
  const end = floorTo(executionTime, model.schedule.unit);
  const window = rulesOf(model.kind).schedule.hasWindow
    ? { start: addUnits(end, -1, model.schedule.unit), end }
    : undefined;
  return { stage, executionTime, window, thisModel: model.name, environment: 'prod' };
}

export async function inspectSeed(model: Model, kind: SeedKind, root: string): Promise<DataFile> {
  const { inspectSeedFile } = await import('../load/pandas/seed-types.ts');
  const { path, csv, contentDigest } = kind;
  return inspectSeedFile({ root, path, csv, contentDigest, columns: model.columns });
}

async function readShape(
  describe: Describe,
  model: Model,
  site: RenderSite,
  executionTime: number,
): Promise<Shape> {
  const file = seedOf(model.kind);
  if (file) {
    const seed = await inspectSeed(model, file, site.config.root);
    return { columns: modelColumns(model, seed.columns), seed };
  }
  if (model.python) return { columns: modelColumns(model, model.columns ?? []) };
  const moment = trialMoment(model, 'evaluating', executionTime);
  const withItself = model.readsItself
    ? rebind(site, { model, columns: ownColumns(model), hidesColumns: false })
    : site;
  try {
    const queried = await describe(renderQuery(model, withItself, moment));
    return { columns: modelColumns(model, queried), queried };
  } catch (error) {
    const made =
      isQueryError(error, 'TABLE_NOT_FOUND', 'SCHEMA_NOT_FOUND') &&
      tableFromStatements(model, site, moment, error);
    if (!made) throw error;
    if (model.columns) return { columns: modelColumns(model, model.columns) };
    const query = renderQuery(model, withItself, moment, standInsForCreated(model, withItself, moment));
    return { columns: modelColumns(model, await describe(query)) };
  }
}

function ownColumns(model: Model): Column[] {
  if (model.columns) return modelColumns(model, model.columns);
  throw new UserError(`The columns of ${model.key} cannot be worked out, because it reads itself.`, {
    code: 'columns',
    place: model.place,
    fix: 'Declare them in the MODEL block: columns (name TYPE, …).',
  });
}

/** The table that `error` misses, if a pre-statement or `before_all` may be about to create it. */
function tableFromStatements(
  model: Model,
  { config }: RenderSite,
  moment: Moment,
  error: Error,
): string | undefined {
  return tablesCreatedBefore(model, config, moment)
    .map((name) => (error.message.includes(name.schema) ? tableKey(name) : ''))
    .find((key) => model.reads.includes(key));
}
