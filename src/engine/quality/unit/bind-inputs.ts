import { UserError } from '../../../core/errors.ts';
import { bindTables } from '../../../core/sql/bind-tables.ts';
import type { Sql, SqlTemplate } from '../../../core/sql/fragment.ts';
import type { Tokens } from '../../../core/sql/lexer.ts';
import { type Column, tableKey } from '../../../core/sql/names.ts';
import { renderSql } from '../../../core/sql/render.ts';
import { didYouMean } from '../../../core/words.ts';
import { isEmbedded } from '../../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../../project/models/model.ts';
import { macroContext, projectScope } from '../../../project/models/scope.ts';
import type { Project } from '../../../project/project.ts';
import { asProjectSql } from '../../../project/python/project-sql.ts';
import { noRows } from '../../bindings.ts';
import { inlineRows } from './inline-rows.ts';
import type { UnitTest } from './read-tests.ts';

type Owner = Pick<Model, 'scope' | 'name'>;

export type ColumnsOf = (key: string) => Promise<readonly Column[] | undefined>;

/** Turns a test's SQL into SQL that reads the test's inputs and no real table. */
export interface TestSql {
  /** The tested model's query. */
  readonly query: Tokens;
  /** All the queries that have been rendered so far, with those of inputs and of EMBEDDED models. */
  readonly rendered: readonly Tokens[];
  bind(tokens: Tokens): Sql;
  /** For a query that is written in the test. */
  fromTemplate(template: SqlTemplate): Sql;
}

export async function bindInputs(
  test: UnitTest,
  { config, models }: Project,
  columnsOf: ColumnsOf,
): Promise<TestSql> {
  const rendered: Tokens[] = [];
  const render = (template: SqlTemplate, owner: Owner): Tokens => {
    const tokens = renderForTest(template, owner, test, config);
    rendered.push(tokens);
    return tokens;
  };
  const renderOwn = (template: SqlTemplate): Tokens =>
    render(asProjectSql(template, config), { scope: projectScope(config), name: test.model.name });

  const relations = new Map<string, Sql>();
  const bind = (tokens: Tokens): Sql =>
    bindTables(tokens, config.catalog, (name) => {
      const key = tableKey(name);
      const given = relations.get(key);
      if (given) return { query: given };
      const embedded = models.find((model) => model.key === key && isEmbedded(model.kind));
      if (embedded?.query) return { query: bind(render(embedded.query, embedded)) };
      throw new UserError(`The query reads ${key}, and the test gives no input for it.`, {
        code: 'unit-test',
        fix: `${didYouMean(key, test.inputs.keys()).replace('Did you mean', 'Did you misspell it as')}Add it under inputs; for an empty table, write [].`,
        place: test.place,
      });
    });
  // As in SQLMesh, a model that reads itself starts empty.
  if (test.model.readsItself) relations.set(test.model.key, noRows(test.model.columns ?? []));
  for (const [key, input] of test.inputs) {
    relations.set(
      key,
      input.query ? bind(renderOwn(input.query)) : inlineRows({ ...input, key }, await columnsOf(key)),
    );
  }
  const query = test.model.query ? render(test.model.query, test.model) : [];
  return { query, rendered, bind, fromTemplate: (template) => bind(renderOwn(template)) };
}

export function renderForTest(
  template: SqlTemplate,
  { scope, name }: Owner,
  { window, executionTime, variables }: UnitTest,
  config: Project['config'],
): Tokens {
  const context = macroContext(scope, config, {
    stage: 'testing',
    executionTime,
    window,
    thisModel: name,
    environment: 'prod',
  });
  return renderSql(template, { ...context, variables: { ...context.variables, ...variables } });
}
