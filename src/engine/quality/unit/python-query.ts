import { UserError } from '../../../core/errors.ts';
import type { Sql } from '../../../core/sql/fragment.ts';
import { macroContext } from '../../../project/models/scope.ts';
import { selectText, selectTyped } from '../../load/batch-sql.ts';
import { readBatches } from '../../load/batches.ts';
import { withPythonOutput } from '../../python/evaluate.ts';
import type { Reader } from '../../python/reading-call.ts';
import type { UnitTest } from './read-tests.ts';

/** Runs a Python model on a test's inputs, and gives its rows as a query. Nothing is written. */
export function pythonQuery(test: UnitTest, reader: Reader): Promise<Sql> {
  const { model, window, executionTime } = test;
  const context = macroContext(model.scope, reader.config, { stage: 'testing', executionTime });
  const variables = { ...context.variables, ...test.variables };
  return withPythonOutput(
    model,
    { ...context, window, variables },
    reader,
    async ({ fields, source, select }) => {
      for await (const { isLast, columns, rows } of readBatches(source, fields)) {
        if (!isLast) break;
        return select(selectTyped(fields, `(${selectText(columns, rows)})`));
      }
      throw new UserError(`${model.key} gave more rows than one statement can hold.`, {
        code: 'limit',
        place: test.place,
        fix: 'Give the test smaller inputs, or a shorter window.',
      });
    },
  );
}
