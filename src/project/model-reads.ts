import type { SqlTemplate } from '../sql/fragment.ts';
import type { Tokens } from '../sql/lexer.ts';
import type { MacroContext, RuntimeStage } from '../sql/macro-context.ts';
import { renderSql, renderStatements } from '../sql/render.ts';
import type { Config } from './config.ts';
import { SAMPLE_MOMENT, tablesIn } from './loading.ts';
import type { Kind, Model } from './model.ts';
import { macroContext } from './scope.ts';

type ModelSql = Pick<
  Model,
  'name' | 'kind' | 'scope' | 'query' | 'preStatements' | 'postStatements' | 'onVirtualUpdate'
>;

export interface ModelReads {
  readonly query: Tokens | undefined;
  readonly queryTables: readonly string[];
  readonly statementTables: readonly string[];
}

/** Whether the kind's SQL may use `@start_*` and `@end_*`. */
export function hasWindow({ name }: Kind): boolean {
  return name !== 'FULL' && name !== 'VIEW' && name !== 'SEED';
}

/** Renders all of a model's SQL, so that a fault in any macro shows before a cluster is needed. */
export function scanModel(model: ModelSql, config: Config): ModelReads {
  const { query, kind, scope } = model;
  const window = hasWindow(kind) ? SAMPLE_MOMENT.window : undefined;
  const at = (stage: RuntimeStage): MacroContext =>
    macroContext(scope, config, { ...SAMPLE_MOMENT, stage, window, thisModel: model.name });
  const contextsFor = (template: SqlTemplate): MacroContext[] =>
    [template, ...scope.definitions].some(({ text }) => /runtime_stage/i.test(text))
      ? [at('evaluating'), at('creating')]
      : [at('evaluating')];
  const queries = query ? contextsFor(query).map((context) => renderSql(query, context)) : [];
  const statements = [...model.preStatements, ...model.postStatements].flatMap((template) =>
    contextsFor(template).flatMap((context) => renderStatements(template, context)),
  );
  for (const template of model.onVirtualUpdate) renderStatements(template, at('promoting'));
  for (const template of kindTemplates(kind)) renderSql(template, at('evaluating'));
  return {
    query: queries[0],
    queryTables: tablesIn(queries, config),
    statementTables: tablesIn(statements, config),
  };
}

/** The SQL among a kind's options. */
export function kindTemplates(kind: Kind): SqlTemplate[] {
  if (!('uniqueKey' in kind)) return [];
  if (kind.name === 'INCREMENTAL_BY_UNIQUE_KEY') {
    return [...kind.uniqueKey, kind.whenMatched, kind.mergeFilter].filter(
      (template) => template !== undefined,
    );
  }
  return [...kind.uniqueKey, ...(typeof kind.watched === 'object' ? kind.watched : [])];
}
