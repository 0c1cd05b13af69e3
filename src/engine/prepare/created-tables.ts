import type { Moment } from '../../core/sql/macro-context.ts';
import type { TableName } from '../../core/sql/names.ts';
import { renderStatements } from '../../core/sql/render.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import type { Config } from '../../project/config/config.ts';
import type { Model } from '../../project/models/model.ts';
import { macroContext, projectScope } from '../../project/models/scope.ts';

/** The tables that the model's pre-statements or `before_all` create before its query runs. */
export function tablesCreatedBefore(model: Model, config: Config, moment: Moment): TableName[] {
  const statements = [
    ...model.preStatements.flatMap((each) =>
      renderStatements(each, macroContext(model.scope, config, moment)),
    ),
    ...config.beforeAll.flatMap((each) =>
      renderStatements(each, macroContext(projectScope(config), config, { ...moment, stage: 'before_all' })),
    ),
  ];
  return statements
    .filter((tokens) => tokens[0]?.key === 'CREATE')
    .flatMap((tokens) => scanTables(tokens, config.catalog).slice(0, 1))
    .map(({ name }) => name);
}
