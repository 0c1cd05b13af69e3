import { type Place, UserError, unsupported } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { MacroContext } from '../../core/sql/macro-context.ts';
import type { TableName } from '../../core/sql/names.ts';
import { bracketed, splitAtCommas } from '../../core/sql/token-groups.ts';
import { toTemplates } from '../audits/file.ts';
import type { Config } from '../config/config.ts';
import type { Yaml } from '../yaml/file.ts';
import type { ModelFile } from './file.ts';
import type { ModelDefaults } from './header/defaults.ts';
import { asTableName } from './header/names.ts';
import {
  optional,
  type Properties,
  readProperties,
  refuseOtherDialects,
  required,
} from './header/properties.ts';
import { asAssignments, asFlag, asList, asText, itemsOf, type Value } from './header/value.ts';
import { headerContext, type Locals } from './loading.ts';
import { OWN_SCHEMA_PREFIX } from './model.ts';
import { parseTableName } from './table-name.ts';

/** The `MODEL (...)` of one model. A file with blueprints has several. */
export interface ModelHeader {
  readonly name: TableName;
  readonly place: Required<Place>;
  readonly locals: Locals;
  /** `model_defaults`, then the file's own. */
  readonly layers: readonly Properties[];
  /** The two layers as one. */
  readonly properties: Properties;
  /** The parts of config.yaml that its properties draw on. */
  readonly settings: readonly Yaml[];
}

const VOCABULARY = {
  known: [
    ...[
      'name',
      'kind',
      'dialect',
      'enabled',
      'gateway',
      'blueprints',
      'depends_on',
      'columns',
      'audits',
      'stamp',
    ],
    ...['cron', 'cron_tz', 'interval_unit', 'start', 'end', 'allow_partials'],
    ...['partitioned_by', 'storage_format', 'physical_properties', 'session_properties'],
    ...['description', 'column_descriptions', 'grains', 'profiles', 'tags', 'owner', 'ignored_rules'],
    ...['grants', 'grants_target_layer'],
    // These change no result on Trino.
    ...['table_format', 'clustered_by', 'virtual_properties', 'references', 'project', 'optimize_query'],
    ...['formatting', 'retention', 'physical_schema_override', 'terms', 'column_tags', 'column_terms'],
  ],
  aliases: { assertions: 'audits', grain: 'grains', table_properties: 'physical_properties' },
  refused: ['signals', 'physical_version'],
};

/** One for each enabled model of the file. */
export function readHeaders(
  path: string,
  file: ModelFile,
  defaults: ModelDefaults,
  config: Config,
): ModelHeader[] {
  const place = file.header?.first.place ?? { file: path, line: 1, column: 1 };
  if (!file.header && !config.inferNames) {
    throw new UserError('This file does not start with MODEL (…).', {
      code: 'model',
      place,
      fix: 'Add MODEL (name schema.table); at the top, or list the file under ignore_patterns in config.yaml.',
    });
  }
  const items = splitAtCommas(file.header?.tokens.slice(2, -1) ?? []);
  const written = [...defaults.properties.values()];
  const contextFor = (sql: readonly Tokens[], bindings: Locals['bindings']): MacroContext =>
    headerContext(sql, { definitions: file.definitions, bindings }, config);
  // The blueprints are read once, and apart: every other property may depend on them.
  const listed = items.filter(([key]) => key?.key === 'BLUEPRINTS');
  const others = items.filter((item) => !listed.includes(item));
  const owner = { key: 'MODEL', place, tokens: [], context: contextFor(listed, {}) };
  const blueprints = optional(readItems(owner, listed), 'blueprints', asBlueprints) ?? [{}];
  return blueprints.flatMap((bindings) => {
    const list = { ...owner, context: contextFor([...others, ...written], bindings) };
    return readHeader(list, readItems(list, others), defaults, config);
  });
}

function readItems(owner: Value, items: readonly Tokens[]): Properties {
  return readProperties(
    items.flatMap((item) => itemsOf(owner, item)),
    VOCABULARY,
  );
}

function readHeader(list: Value, own: Properties, defaults: ModelDefaults, config: Config): ModelHeader[] {
  const { context, place } = list;
  const inherited: Properties = new Map(
    [...defaults.properties].map(([key, tokens]) => [
      key,
      { key, tokens, context, place: tokens[0]?.place ?? place },
    ]),
  );
  const properties = new Map([...inherited, ...own]);
  if (optional(properties, 'enabled', asFlag) === false) return [];
  optional(properties, 'dialect', refuseOtherDialects);
  if ((optional(properties, 'gateway', asText)?.toLowerCase() ?? config.gateway) !== config.gateway) {
    throw unsupported('models on a gateway other than the one in use', properties.get('gateway')?.place);
  }
  const locals = { definitions: context.definitions, bindings: context.bindings };
  const settings = [
    ...Object.keys(context.variables).flatMap((variable) => config.variables.get(variable) ?? []),
    ...[config.yaml, config.gatewayYaml].map((yaml) => yaml.at('model_defaults')),
  ];
  const name = readName(properties, list, config);
  return [{ name, place, locals, layers: [inherited, own], properties, settings }];
}

function readName(properties: Properties, list: Value, config: Config): TableName {
  const name =
    config.inferNames && !properties.has('name')
      ? nameFromPath(list.place, config.catalog)
      : asTableName(required(properties, 'name', list), config.catalog);
  if (name.schema.startsWith(OWN_SCHEMA_PREFIX)) {
    throw new UserError(`Schemas that start with ${OWN_SCHEMA_PREFIX} hold ldk's own tables.`, {
      code: 'model',
      place: (properties.get('name') ?? list).place,
      fix: `Put the model in a schema other than ${name.schema}.`,
    });
  }
  return name;
}

/** `models/[catalog/]schema/table.sql`. */
function nameFromPath(place: Place, defaultCatalog: string): TableName {
  const parts = place.file.slice(0, -'.sql'.length).split('/').slice(1).slice(-3);
  if (parts.length > 1) return parseTableName(parts.join('.'), defaultCatalog, place);
  throw new UserError('The name of this model cannot be inferred, since its folder gives no schema.', {
    code: 'model',
    place,
    fix: 'Move the file to models/<schema>/, or give it MODEL (name schema.table).',
  });
}

function asBlueprints(value: Value): Record<string, SqlTemplate>[] {
  const items = asList(value);
  // `(a := 1, b := 2)` is one blueprint, and `(a := 1, a := 2)` is two.
  const names = new Set(items.map(({ tokens }) => tokens[0]?.key));
  const isSingle = names.size > 1 && !items.some(({ tokens }) => bracketed(tokens));
  return (isSingle ? [value] : items).map((blueprint) => toTemplates(asAssignments(blueprint)));
}
