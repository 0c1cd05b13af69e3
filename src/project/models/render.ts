import { UserError } from '../../core/errors.ts';
import { bindTables, type Resolver } from '../../core/sql/bind-tables.ts';
import type { Sql, SqlTemplate } from '../../core/sql/fragment.ts';
import type { MacroContext, Moment } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import { renderSql, renderStatements } from '../../core/sql/render.ts';
import type { Project } from '../project.ts';
import { maskFor, withPythonSecrets } from '../secrets.ts';
import { isEmbedded, seedOf } from './kinds/model-kinds.ts';
import type { Model } from './model.ts';
import { pythonSource } from './python-code.ts';
import { macroContext } from './scope.ts';

interface RenderedModel {
  readonly preStatements: readonly string[];
  readonly query: string;
  readonly postStatements: readonly string[];
}

/**
 * A model's SQL for people to read: other models keep their public names, EMBEDDED ones are inlined,
 * and a value from the environment shows as `${NAME}`.
 */
export function renderModel({ config, models }: Project, model: Model, moment: Moment): RenderedModel {
  const byKey = new Map(models.map((each) => [each.key, each]));
  const usedVariables = new Set<string>();
  const contextOf = ({ scope, name }: Model): MacroContext => {
    for (const variable of Object.keys(scope.variables)) usedVariables.add(variable);
    return macroContext(scope, config, { ...moment, thisModel: name });
  };
  const queryOf = (owner: Model): Sql =>
    bindTables(renderSql(queryTemplate(owner), contextOf(owner)), config.catalog, inline);
  const inline: Resolver = (name) => {
    const parent = byKey.get(tableKey(name));
    return parent && isEmbedded(parent.kind) ? { query: queryOf(parent) } : undefined;
  };
  const statements = (templates: readonly SqlTemplate[]): string[] =>
    templates
      .flatMap((template) => renderStatements(template, contextOf(model)))
      .map((tokens) => bindTables(tokens, config.catalog, inline).text);
  const [pre, query, post] = [
    statements(model.preStatements),
    model.python ? pythonSource(model.python) : queryOf(model).text,
    statements(model.postStatements),
  ];
  const mask = withPythonSecrets(
    maskFor([...usedVariables].flatMap((name) => config.variables.get(name) ?? [])),
    config,
  );
  return { preStatements: pre.map(mask), query: mask(query), postStatements: post.map(mask) };
}

export function queryTemplate({ key, query, python, kind, place }: Model): SqlTemplate {
  if (query) return query;
  throw new UserError(`${key} is ${python ? 'a Python model' : 'a seed'}, and has no query.`, {
    code: 'usage',
    place,
    fix: `Open ${seedOf(kind)?.path ?? place.file} to see its ${python ? 'code' : 'rows'}.`,
    exitCode: 2,
  });
}
