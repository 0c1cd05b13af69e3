import { digest } from '../../core/digest.ts';
import type { ForeignSql, SqlTemplate } from '../../core/sql/fragment.ts';
import { tokenize } from '../../core/sql/lexer.ts';
import { jinjaMacroName } from '../../core/sql/macros/jinja-macros.ts';
import { canonicalText } from '../../core/sql/print.ts';
import { renderStatements } from '../../core/sql/render.ts';
import type { Config } from '../../project/config/config.ts';
import { isIncremental, seedOf } from '../../project/models/kinds/model-kinds.ts';
import type { AuditUse, Model } from '../../project/models/model.ts';
import { canonicalQuery, sampleContext } from '../../project/models/reads.ts';
import type { Aspects, Definition } from '../state/records.ts';

export const FIXTURE_ASPECT = 'fixture ';

/**
 * A model with its fingerprint. `fixtures` holds the digest of each loaded fixture, by table, and
 * `plugins` is `PluginSets.current`, absent for the first set.
 */
export function defineModel(
  model: Model,
  config: Config,
  fixtures: ReadonlyMap<string, string>,
  environment: string,
  plugins?: number,
): Definition {
  const data = digestEach({
    ...dataAspects(model, config, fixtures),
    environment: namesEnvironment(model) ? environment : undefined,
    // Trino does not say which plugin a function, a type or a connector comes from.
    plugins: seedOf(model.kind) ? undefined : plugins,
  });
  const metadata = digestEach(metadataAspects(model));
  return { id: digest([model, data]), model, data, metadata };
}

/** The same for definitions that differ only in comments and layout. */
export function fingerprint(definition: Definition): string {
  return digest([definition.data, metadataOf(definition)]);
}

/** The stored aspects hold a built-in audit's arguments as written, and not what the macros in them stand for. */
export function metadataOf({ model, metadata, wholeMetadata }: Definition): Aspects {
  if (wholeMetadata) return wholeMetadata;
  if (!model.audits.some((use) => !use.custom && hasMacroArguments(use))) return metadata;
  return { ...metadata, ...digestEach({ audits: [metadata.audits, model.scope] }) };
}

export function hasMacroArguments(use: AuditUse): boolean {
  return Object.values(use.arguments).some(({ text }) => /[@{]/.test(text));
}

function dataAspects(model: Model, config: Config, fixtures: ReadonlyMap<string, string>): object {
  const { kind } = model;
  // Not the SQL that SQLMesh makes of it, or another version of SQLMesh would rebuild the model.
  const sourceOf = ({ digest: source, variables }: Pick<ForeignSql, 'digest' | 'variables'>): string => {
    const values = sampleContext(model, config, 'evaluating').variables;
    return digest([source, variables.map((name) => values[name])]);
  };
  const statements = (templates: readonly SqlTemplate[]): string[][] =>
    (['creating', 'evaluating'] as const).map((stage) =>
      templates.flatMap((each) =>
        each.foreign
          ? sourceOf(each.foreign)
          : renderStatements(each, sampleContext(model, config, stage)).map(canonicalText),
      ),
    );
  return {
    kind: kind.name,
    'kind options': kindOptions(model),
    'seed file': seedOf(kind)?.contentDigest,
    query: model.query?.foreign ? sourceOf(model.query.foreign) : canonicalQuery(model, config),
    'Python code': model.python && sourceOf(model.python),
    'conditional SQL':
      branchesOnTime(model) || namesEnvironment(model)
        ? [model.query, model.scope, model.preStatements, model.postStatements]
        : undefined,
    columns: model.columns,
    statements: [statements(model.preStatements), statements(model.postStatements)],
    partitioning: model.partitionedBy,
    'physical properties': model.physicalProperties,
    'session properties': model.sessionProperties,
    stamp: model.stamp,
    ...Object.fromEntries(model.reads.map((table) => [FIXTURE_ASPECT + table, fixtures.get(table)])),
  };
}

function kindOptions({ kind, schedule }: Model): unknown {
  if (!isIncremental(kind)) return seedOf(kind)?.csv;
  const { batchSize, forwardOnly, disableRestatement, onAdditiveChange, onDestructiveChange, ...rest } = kind;
  return { ...rest, autoRestatement: undefined, unit: schedule.unit };
}

/** One sample moment cannot see an edit to a branch that is taken only at other times. */
function branchesOnTime({ query, scope }: Model): boolean {
  if (query?.foreign) return false;
  const text = [query, ...scope.definitions].map((template) => template?.text).join('\n');
  const macros = scope.definitions.filter(jinjaMacroName);
  const passesTime = /\{\{[^}]*\([^}]*\b(start|end|execution|latest)_/.test(text);
  if (passesTime && macros.some((macro) => /\b(if|for)\b/i.test(macro.text))) return true;
  return /@IF\s*\([^,]*@\{?(start|end|execution|latest)_|\{%[^%]*\b(start|end|execution|latest)_/i.test(text);
}

/** Rows that depend on `@this_env` cannot be promoted. */
function namesEnvironment({ query, scope, preStatements, postStatements }: Model): boolean {
  const templates = [
    query,
    ...scope.definitions,
    ...Object.values(scope.bindings),
    ...preStatements,
    ...postStatements,
  ];
  return templates.some(
    (template) =>
      template?.foreign?.reads.includes('environment') ||
      /(@\{?|\{[{%][^}]*\b)this_env\b/i.test(template?.text ?? ''),
  );
}

function metadataAspects(model: Model): object {
  const { kind } = model;
  return {
    audits: model.audits,
    description: model.description,
    'column descriptions': model.columnDescriptions,
    schedule: model.schedule,
    'batch size': isIncremental(kind) ? kind.batchSize : undefined,
    'auto restatement': isIncremental(kind) ? kind.autoRestatement : undefined,
    'change policy': isIncremental(kind)
      ? [kind.forwardOnly, kind.disableRestatement, kind.onAdditiveChange, kind.onDestructiveChange]
      : undefined,
    'virtual update statements': model.onVirtualUpdate,
    dependencies: model.reads,
    grain: model.grains,
    profiles: model.profiles,
    owner: model.owner,
    tags: model.tags,
    grants: model.grants,
    signals: model.signals && [
      model.signals.digest,
      model.signals.calls,
      model.signals.variables.map((name) => model.scope.variables[name]),
    ],
  };
}

function digestEach(aspects: object): Aspects {
  return Object.fromEntries(
    Object.entries(aspects)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [name, digest(JSON.parse(JSON.stringify(value, withoutLayout))).slice(0, 16)]),
  );
}

/** Where something stands in its file, and how its SQL is laid out, are no part of its meaning. */
function withoutLayout(key: string, value: unknown): unknown {
  if (key === 'place' && typeof value === 'object' && value !== null && 'file' in value) return undefined;
  return isTemplate(value) ? (value.foreign?.digest ?? canonicalText(tokenize(value))) : value;
}

function isTemplate(value: unknown): value is SqlTemplate {
  return (
    typeof value === 'object' &&
    value !== null &&
    'text' in value &&
    'place' in value &&
    typeof value.text === 'string'
  );
}
