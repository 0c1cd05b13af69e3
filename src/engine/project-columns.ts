import { UserError } from '../core/errors.ts';
import type { Column } from '../core/sql/names.ts';
import { describeTogether } from '../core/trino/describe-together.ts';
import type { Trino } from '../core/trino/trino.ts';
import type { Model } from '../project/models/model.ts';
import type { Project } from '../project/project.ts';
import type { Binding } from './bindings.ts';
import { columnLookup } from './column-lookup.ts';
import { modelColumns } from './columns.ts';
import { describeModel } from './prepare/shapes.ts';
import type { UnitTestRun } from './quality/unit-tests.ts';

/** The columns that a plan would give each table, worked out from the files, and only for those asked about. */
export function projectColumns(trino: Trino, project: Project): UnitTestRun['columnsOf'] {
  const models = new Map(project.models.map((model) => [model.key, model]));
  const bindings = new Map<string, Binding>();
  const described = new Map<string, Promise<readonly Column[] | undefined>>();
  const sourceColumns = columnLookup(trino, project, new Map());
  const describeQuery = describeTogether(trino, project.config.concurrentTasks);
  const columnsOf: UnitTestRun['columnsOf'] = (key) => {
    const model = models.get(key);
    const columns = described.get(key) ?? (model ? describe(model) : sourceColumns(key));
    described.set(key, columns);
    return columns;
  };
  const describe = async (model: Model): Promise<readonly Column[] | undefined> => {
    // Returning first keeps a long chain of models off the stack.
    await Promise.resolve();
    for (const parent of model.reads) if (models.has(parent) && parent !== model.key) await columnsOf(parent);
    try {
      const { columns } = await describeModel(
        describeQuery,
        model,
        { bindings, config: project.config },
        Date.now(),
      );
      bindings.set(model.key, { model, columns, hidesColumns: false });
    } catch (error) {
      // A test must run even when the sources behind its inputs are not there.
      if (!(error instanceof UserError)) throw error;
      if (model.columns)
        bindings.set(model.key, { model, columns: modelColumns(model, model.columns), hidesColumns: false });
    }
    return bindings.get(model.key)?.columns;
  };
  return columnsOf;
}
