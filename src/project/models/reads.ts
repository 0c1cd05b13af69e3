import { lengthOf } from '../../core/sql/compose.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { MacroContext, RuntimeStage } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import { canonicalText } from '../../core/sql/print.ts';
import { renderSql, renderStatements } from '../../core/sql/render.ts';
import { scanTables } from '../../core/sql/scan-tables.ts';
import type { Config } from '../config/config.ts';
import type { QueryOutline } from './embedded-size.ts';
import { type Kind, rulesOf } from './kinds/model-kinds.ts';
import { SAMPLE_MOMENT, tablesIn } from './loading.ts';
import type { MacroScope, Model } from './model.ts';
import { macroContext } from './scope.ts';

type ModelSql = Pick<
  Model,
  'name' | 'kind' | 'scope' | 'query' | 'preStatements' | 'postStatements' | 'onVirtualUpdate'
>;

interface ModelReads {
  readonly query: Tokens | undefined;
  readonly queryTables: readonly string[];
  readonly outline: QueryOutline;
  readonly statementTables: readonly string[];
  /** Whether its SQL is complete only once its scope has the columns of those tables. */
  readonly needsColumns: boolean;
  readonly canonical: string;
}

/** Rendering is most of the cost of reading a model, and each plan asks for the same text again. */
const scannedQueries = new WeakMap<MacroScope, { readonly query: SqlTemplate; readonly canonical: string }>();

/** Renders all of a model's SQL, so that a fault in any macro shows before a cluster is needed. */
export function scanModel(model: ModelSql, config: Config): ModelReads {
  const { query, kind, scope } = model;
  let needsColumns = false;
  const note = (): void => {
    needsColumns = true;
  };
  const at = (stage: RuntimeStage): MacroContext => ({
    ...sampleContext(model, config, stage),
    onUnknownColumns: scope.columns ? undefined : note,
  });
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
  const [evaluated = [], ...others] = queries;
  const canonical = canonicalText(evaluated);
  rememberCanonicalQuery(model, canonical);
  const tables = scanTables(evaluated, config.catalog).map(({ name }) => tableKey(name));
  return {
    query: queries[0],
    queryTables: [...tables, ...tablesIn(others, config)],
    outline: { length: lengthOf(evaluated), tables },
    statementTables: tablesIn(statements, config),
    needsColumns,
    canonical,
  };
}

export function rememberCanonicalQuery({ query, scope }: ModelSql, canonical: string): void {
  if (query) scannedQueries.set(scope, { query, canonical });
}

/** The query at a fixed moment, so that two definitions can be compared. Empty for a seed. */
export function sampleQuery(model: ModelSql, config: Config): Tokens {
  return model.query ? renderSql(model.query, sampleContext(model, config, 'evaluating')) : [];
}

/** The `canonicalText` of `sampleQuery`. */
export function canonicalQuery(model: ModelSql, config: Config): string {
  const scanned = scannedQueries.get(model.scope);
  return scanned && scanned.query === model.query
    ? scanned.canonical
    : canonicalText(sampleQuery(model, config));
}

export function sampleContext(
  { scope, kind, name }: ModelSql,
  config: Config,
  stage: RuntimeStage,
): MacroContext {
  const window = rulesOf(kind).schedule.hasWindow ? SAMPLE_MOMENT.window : undefined;
  return macroContext(scope, config, { ...SAMPLE_MOMENT, stage, window, thisModel: name });
}

/** The SQL among a kind's options. */
export function kindTemplates(kind: Kind): SqlTemplate[] {
  const { expressions = {}, clauses = [] } = rulesOf(kind).columns;
  return [...Object.values(expressions).flat(), ...clauses];
}
