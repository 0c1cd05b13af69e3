import { isLosslessNumber } from 'lossless-json';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import type { MacroContext, Moment, VariableValue } from '../../core/sql/macro-context.ts';
import { tableKey } from '../../core/sql/names.ts';
import type { Config } from '../config/config.ts';
import { loadEnvironment } from '../config/environment.ts';
import { renderForeign } from '../python/render.ts';
import { isFromEnvironment, unsetVariable, type Yaml } from '../yaml/file.ts';
import type { MacroScope, SecretVariable, StoredVariable } from './model.ts';

/** What macros read. A value from the environment is taken from `config`, and must be the one that was planned. */
export function macroContext(scope: MacroScope, config: Config, moment: Moment): MacroContext {
  const variables = Object.entries(scope.variables).map(([name, stored]) => [
    name,
    'value' in stored ? stored.value : plannedValue(name, stored, config),
  ]);
  return {
    ...moment,
    variables: Object.fromEntries(variables),
    bindings: scope.bindings,
    definitions: scope.definitions,
    translate: (template, foreign, context) => renderForeign(config, template, foreign, context),
    columnsOf: (parts) => scope.columns?.[keyOfParts(parts, config)],
  };
}

/** A name with no schema gives a key that no table has. */
export function keyOfParts(parts: readonly string[], config: Config): string {
  const [table = '', schema = '', catalog = config.catalog] = parts.toReversed();
  return tableKey({ catalog, schema, table });
}

/** For SQL that belongs to no model, such as `before_all`: every variable that has a value. */
export function projectScope(config: Config): MacroScope {
  const names = [...config.variables].filter(([, value]) => !unsetVariable(value)).map(([name]) => name);
  return {
    definitions: config.jinjaMacros,
    bindings: {},
    variables: storeVariables(['gateway', ...names], config),
  };
}

/** Those of `names` that are variables, with no value from the environment. `saltScope` makes them fit for state. */
export function storeVariables(names: readonly string[], config: Config): MacroScope['variables'] {
  const stored = names.flatMap((name): [string, StoredVariable][] => {
    if (name.startsWith('$')) return [[name, { digest: digest(environmentValue(name, config)) }]];
    const variable = config.variables.get(name);
    if (!variable) return name === 'gateway' ? [[name, { value: config.gateway }]] : [];
    const value = variableValue(variable);
    return [[name, isFromEnvironment(variable) ? { digest: digest(value) } : { value }]];
  });
  return Object.fromEntries(stored);
}

/** The same object if nothing in it lacks a salt. */
export function saltScope(scope: MacroScope, salt: string): MacroScope {
  const changed = Object.entries(scope.variables).flatMap(([name, stored]) =>
    'value' in stored || stored.salt ? [] : [[name, { digest: withSalt(stored.digest, salt), salt }]],
  );
  return changed.length === 0
    ? scope
    : { ...scope, variables: { ...scope.variables, ...Object.fromEntries(changed) } };
}

function withSalt(plain: string, salt: string | undefined): string {
  return salt ? digest([salt, plain]) : plain;
}

function plannedValue(name: string, planned: SecretVariable, config: Config): VariableValue {
  const variable = config.variables.get(name);
  const value = name.startsWith('$') ? environmentValue(name, config) : variable && variableValue(variable);
  if (value !== undefined && withSalt(digest(value), planned.salt) === planned.digest) return value;
  throw new UserError(
    `The variable ${name} comes from the environment, and has changed since the last plan.`,
    {
      code: 'variable-unset',
      place: (variable ?? config.yaml).place,
      fix: 'Run `ldk plan` to apply the new value, or set the old one again.',
    },
  );
}

/** `$NAME` is a variable of the environment that Python code reads. */
function environmentValue(name: string, { root }: Config): VariableValue {
  return loadEnvironment(root)[name.slice(1)] ?? null;
}

export function variableValue(variable: Yaml): VariableValue {
  const { value, place } = variable;
  if (typeof value === 'symbol') throw unsetVariable(variable);
  if (isLosslessNumber(value) || (typeof value === 'number' && !Number.isFinite(value))) {
    throw new UserError('This number cannot be kept exactly in a variable.', {
      code: 'config',
      place,
      fix: 'Put it in quotes, and CAST it in the SQL.',
    });
  }
  if (typeof value !== 'object' || value === null) return value as VariableValue;
  const entries = variable.entries().map(([key, item]) => [key, variableValue(item)] as const);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
