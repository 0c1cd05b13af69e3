import { bindTables, type Resolver } from '../../../src/core/sql/bind-tables.ts';
import { tableKey } from '../../../src/core/sql/names.ts';
import { renderSql } from '../../../src/core/sql/render.ts';
import type { Trino } from '../../../src/core/trino/trino.ts';
import { SAMPLE_MOMENT } from '../../../src/project/models/loading.ts';
import { macroContext } from '../../../src/project/models/scope.ts';
import { loadProject, type Project } from '../../../src/project/project.ts';
import { type Files, newProject } from '../../support/project-folder.ts';

export const CONFIG = `gateways:
  default:
    connection: { type: trino, catalog: lakehouse }
model_defaults:
  dialect: trino
`;

export function projectWith(files: Files) {
  return loadProject(newProject({ 'config.yaml': CONFIG, ...files }).root);
}

/** Stands each model's query in for its table, so that checks run with nothing built. */
export function inlineModels({ models, config }: Project) {
  const resolve: Resolver = (name) => {
    const model = models.find(({ key }) => key === tableKey(name));
    if (!model?.query) return undefined;
    const tokens = renderSql(model.query, macroContext(model.scope, config, SAMPLE_MOMENT));
    return { query: bindTables(tokens, config.catalog, resolve) };
  };
  return resolve;
}

/** The same session, with a list of the statements that `query` has sent. */
export function recording(session: Trino) {
  const statements: string[] = [];
  const trino: Trino = {
    query(statement) {
      statements.push(typeof statement === 'string' ? statement : statement.text);
      return session.query(statement);
    },
    stream: (statement) => session.stream(statement),
    withSession: (settings) => session.withSession(settings),
  };
  return { trino, statements };
}
