import { type Place, UserError } from '../../../core/errors.ts';
import { bindTables, type Resolver } from '../../../core/sql/bind-tables.ts';
import type { Sql } from '../../../core/sql/fragment.ts';
import type { Moment } from '../../../core/sql/macro-context.ts';
import type { TableName } from '../../../core/sql/names.ts';
import { renderSql } from '../../../core/sql/render.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Config } from '../../../project/config/config.ts';
import { NO_LOCALS, SAMPLE_MOMENT } from '../../../project/models/loading.ts';
import type { AuditQuery, AuditUse, MacroScope } from '../../../project/models/model.ts';
import { macroContext } from '../../../project/models/scope.ts';
import { maskFor } from '../../../project/secrets.ts';
import { sourceOf } from '../subject.ts';
import { withUniqueNames } from '../unique-names.ts';
import { readArguments } from './arguments.ts';
import { ROW_AUDITS } from './row-audits.ts';
import { TABLE_AUDITS } from './table-audits.ts';
import { type AuditTest, type BuiltIn, queryTest } from './test.ts';

/** A model, or an external one. */
export interface AuditedTable {
  readonly key: string;
  readonly name: TableName;
  readonly audits: readonly AuditUse[];
  readonly scope?: MacroScope;
}

export interface AuditSetting {
  readonly config: Config;
  readonly moment: Moment;
  readonly resolve: Resolver;
}

export interface CompiledAudit {
  readonly name: string;
  readonly place: Place;
  readonly blocking: boolean;
  readonly test: AuditTest;
}

interface UsedAudit extends CompiledAudit {
  readonly use: AuditUse;
}

const VARIES = /[@{]\s*(start|end|execution|latest)_|\bselect\b/i;
const BUILT_INS: ReadonlyMap<string, BuiltIn> = new Map(Object.entries({ ...ROW_AUDITS, ...TABLE_AUDITS }));
const NO_SCOPE: MacroScope = { ...NO_LOCALS, variables: {} };

export function compileAudits(table: AuditedTable, setting: AuditSetting): UsedAudit[] {
  const auditing = {
    ...setting,
    moment: { ...setting.moment, stage: 'auditing', thisModel: table.name } as const,
  };
  const scope = table.scope ?? NO_SCOPE;
  return withUniqueNames(
    table.audits.flatMap((use) => {
      if (!use.custom) return compileBuiltIn(use, sourceOf(table.name, setting.resolve), scope, auditing);
      return [{ ...use, use, name: label(use), test: compileQuery(use.custom, use.arguments, auditing) }];
    }),
  );
}

/** For the audits' names and faults, where nothing will run. */
export function compileSampleAudits(table: AuditedTable, config: Config): UsedAudit[] {
  return compileAudits(table, { config, moment: SAMPLE_MOMENT, resolve: () => undefined });
}

export function compileQuery(
  audit: AuditQuery,
  args: AuditUse['arguments'],
  setting: AuditSetting,
): AuditTest {
  const { config, moment, resolve } = setting;
  const context = macroContext(
    { ...audit.scope, bindings: { ...audit.scope.bindings, ...args } },
    config,
    moment,
  );
  return queryTest(bindTables(renderSql(audit.query, context), config.catalog, resolve));
}

function compileBuiltIn(use: AuditUse, source: Sql, scope: MacroScope, setting: AuditSetting): UsedAudit[] {
  const builtIn = BUILT_INS.get(use.name);
  if (!builtIn) {
    throw new UserError(`There is no audit named ${use.name}.`, {
      code: 'audit',
      fix: `${didYouMean(use.name, BUILT_INS.keys())}Use a built-in audit, or define it in a file under audits/.`,
      place: use.place,
    });
  }
  const { config, moment, resolve } = setting;
  const context = macroContext(scope, config, moment);
  const args = readArguments(use, [...builtIn.parameters, 'condition'], {
    render: (template) => renderSql(template, context),
    bind: (tokens) => bindTables(tokens, config.catalog, resolve),
  });
  const condition = args.optional('condition');
  const tests = builtIn.test(args, { source, filters: condition ? [condition] : [] });
  // A name must be the same at every run.
  if (!Array.isArray(tests) || VARIES.test(use.arguments.columns?.text ?? ''))
    return [tests].flat().map((test) => ({ ...use, use, name: label(use), test }));
  // The names go to state, and a column may be an expression that holds a variable.
  const isRendered = /[@{]/.test(use.arguments.columns?.text ?? '');
  const variables = isRendered ? Object.keys(scope.variables) : [];
  const mask = maskFor(variables.flatMap((name) => config.variables.get(name) ?? []));
  const columns = args.columns().map(({ text }) => mask(text));
  return tests.map((test, index) => ({ ...use, use, name: `${use.name}(${columns[index]})`, test }));
}

/** The name with the columns that it checks, such as `not_null(id, name)`. */
function label({ name, arguments: args }: AuditUse): string {
  const columns = (args.columns ?? args.column)?.text
    .replace(/\s+/g, ' ')
    .replace(/^[([] ?(.*?) ?[)\]]$/, '$1');
  return columns ? `${name}(${columns})` : name;
}
