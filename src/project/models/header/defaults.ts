import { UserError } from '../../../core/errors.ts';
import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import { type Tokens, tokenize } from '../../../core/sql/lexer.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import { splitStatements } from '../../../core/sql/statements.ts';
import type { Config } from '../../config/config.ts';
import { readHooks } from '../../config/hooks.ts';
import { isFromEnvironment, listedItems, unsetVariable, type Yaml } from '../../yaml/file.ts';
import { anyValue, isMapping, section, snakeCase, text } from '../../yaml/schema.ts';
import { isCronAlias } from '../cron.ts';
import { variableValue } from '../scope.ts';
import { repeated } from './value.ts';

/** `model_defaults`, put into the syntax of `MODEL (...)` so that one reader serves both. */
export interface ModelDefaults {
  readonly properties: ReadonlyMap<string, Tokens>;
  readonly preStatements: readonly SqlTemplate[];
  readonly postStatements: readonly SqlTemplate[];
  readonly onVirtualUpdate: readonly SqlTemplate[];
}

const STATEMENT_KEYS = ['pre_statements', 'post_statements', 'on_virtual_update'];
const defaultsSchema = section({
  ...anyValue(
    'kind',
    'dialect',
    'cron',
    'cron_tz',
    'start',
    'end',
    'interval_unit',
    'allow_partials',
    'enabled',
  ),
  ...anyValue('owner', 'gateway', 'audits', 'assertions', 'on_destructive_change', 'on_additive_change'),
  ...anyValue(
    'storage_format',
    'table_format',
    'physical_properties',
    'virtual_properties',
    'session_properties',
  ),
  ...anyValue(
    'optimize_query',
    'formatting',
    'batch_concurrency',
    'grants',
    'grants_target_layer',
    ...STATEMENT_KEYS,
  ),
});

export const NO_DEFAULTS: ModelDefaults = {
  properties: new Map(),
  preStatements: [],
  postStatements: [],
  onVirtualUpdate: [],
};

/** The gateway's over the project's. */
function defaultSettings(config: Config): Map<string, Yaml> {
  const settings = new Map<string, Yaml>();
  for (const defaults of [config.yaml.at('model_defaults'), config.gatewayYaml.at('model_defaults')]) {
    const given = defaults.parse(defaultsSchema);
    if (given.audits && given.assertions)
      throw repeated('The list of audits', defaults.at('assertions').place);
    for (const key of Object.keys(given))
      settings.set(key === 'assertions' ? 'audits' : key, defaults.at(key));
  }
  const exposed = [...STATEMENT_KEYS, 'audits']
    .flatMap((key) => settings.get(key) ?? [])
    .find(isFromEnvironment);
  if (exposed) throw storedSecret(exposed);
  return settings;
}

/** As SQLMesh takes them. */
export function plainModelDefaults(config: Config): Record<string, unknown> {
  const plain = (key: string, setting: Yaml): unknown => {
    if (STATEMENT_KEYS.includes(key)) return readHooks(config.root, setting).map((hook) => hook.text);
    if (key === 'audits') return listedItems(setting).map((item) => call(item, ' := '));
    return key === 'kind' ? call(setting, ' ') : variableValue(setting);
  };
  return Object.fromEntries([...defaultSettings(config)].map(([key, setting]) => [key, plain(key, setting)]));
}

export function readModelDefaults(config: Config): ModelDefaults {
  const settings = defaultSettings(config);
  const statements = (key: string): SqlTemplate[] => {
    const setting = settings.get(key);
    return setting ? readHooks(config.root, setting).flatMap(splitStatements) : [];
  };
  const properties = [...settings]
    .filter(([key]) => !STATEMENT_KEYS.includes(key))
    .map(([key, setting]) => [key, propertyTokens(key, setting)] as const);
  return {
    properties: new Map(properties),
    preStatements: statements('pre_statements'),
    postStatements: statements('post_statements'),
    onVirtualUpdate: statements('on_virtual_update'),
  };
}

/** A list of audits in YAML: each is a call as text, or a mapping of `name` and the arguments. */
export function auditTokens(audits: Yaml): Tokens {
  const calls = listedItems(audits).map((item) => [
    ...tokensAt(item, call(item, ' := ')),
    ...tokensAt(item, ','),
  ]);
  return [...tokensAt(audits, '('), ...calls.flat(), ...tokensAt(audits, ')')];
}

function storedSecret({ place }: Yaml): UserError {
  return new UserError(
    "A model's statements and audits are kept in state, so they cannot hold a value from the environment.",
    {
      code: 'model',
      place,
      fix: 'Put the env_var under variables, and write @name here.',
    },
  );
}

function propertyTokens(key: string, setting: Yaml): Tokens {
  const unset = unsetVariable(setting);
  if (unset) throw unset;
  if (key === 'audits') return auditTokens(setting);
  if (key === 'kind') return tokensAt(setting, call(setting, ' '));
  const written = String(setting.value);
  return tokensAt(setting, isCronAlias(written) ? quoteString(written) : literal(setting));
}

function call(yaml: Yaml, sign: string): string {
  if (!isMapping(yaml.value)) return yaml.sql().text;
  const options = yaml
    .entries()
    .filter(([key]) => key !== 'name')
    .map(([key, option]) => `${snakeCase(key)}${sign}${expression(option)}`);
  return `${yaml.at('name').parse(text)}(${options.join(', ')})`;
}

/** Text is SQL here: `unique_key: id` names a column. */
function expression(yaml: Yaml): string {
  if (!Array.isArray(yaml.value)) return yaml.sql().text;
  const items = yaml.entries().map(([, item]) => expression(item));
  return `(${items.join(', ')})`;
}

/** Text is a string here, unless it starts with a macro. */
function literal(yaml: Yaml): string {
  const { value, parts } = yaml;
  const entries = yaml.entries();
  if (Array.isArray(value)) return `ARRAY[${entries.map(([, item]) => literal(item)).join(', ')}]`;
  if (isMapping(value))
    return `(${entries.map(([key, item]) => `${quoteString(key)} = ${literal(item)}`).join(', ')})`;
  if (value === null) return 'NULL';
  // A decimal keeps its scale, and YAML's other spellings, such as +5 or True, become SQL's.
  if (typeof value !== 'string') return /^-?\d+\.\d+$/.test(yaml.text()) ? yaml.text() : String(value);
  return typeof parts[0] === 'string' && value.startsWith('@') ? value : quoteString(value);
}

function tokensAt({ place }: Yaml, sql: string): Tokens {
  return tokenize({ text: sql, place }).map((token) => ({ ...token, place }));
}
