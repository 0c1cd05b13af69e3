import type { Tokens } from '../../core/sql/lexer.ts';
import { tableKey } from '../../core/sql/names.ts';
import { outputColumns } from '../../core/sql/projections.ts';
import { commentsIn } from '../../core/sql/tokens.ts';
import { type AuditDefinition, readAudit } from '../audits/file.ts';
import { type AuditTarget, asAuditUses } from '../audits/use.ts';
import type { Config } from '../config/config.ts';
import { sqlSettings } from '../secrets.ts';
import { checkModel, checkSeedQuery } from './checks.ts';
import type { QueryOutline } from './embedded-size.ts';
import { type ModelFile, splitModelFile } from './file.ts';
import { asColumns } from './header/columns.ts';
import type { ModelDefaults } from './header/defaults.ts';
import { readGrants } from './header/grants.ts';
import { readKind } from './header/kind.ts';
import { asDescriptions, readMetadata } from './header/metadata.ts';
import { asTableKeys } from './header/names.ts';
import { optional } from './header/properties.ts';
import { readSchedule } from './header/schedule.ts';
import { asPartitionFields, readTableSettings } from './header/storage.ts';
import { asText, repeated } from './header/value.ts';
import { type ModelHeader, readHeaders } from './header.ts';
import { type Kind, seedOf } from './kinds/model-kinds.ts';
import { scopeFor } from './loading.ts';
import type { AuditUse, ExternalModel, Model } from './model.ts';
import { kindTemplates, scanModel } from './reads.ts';
import { withPlaceholders } from './secret-placeholders.ts';
import { statementsIn } from './sql-file.ts';

/** What every model's file is read against. */
export interface SharedInputs {
  readonly config: Config;
  readonly defaults: ModelDefaults;
  readonly audits: ReadonlyMap<string, AuditDefinition>;
}

/** Which of `statementTables` are models, and so join `model.reads`, is known only once all files are read. */
export interface ModelDraft {
  readonly model: Model;
  readonly statementTables: readonly string[];
  readonly outline: QueryOutline;
  readonly needsColumns: boolean;
  /** Its `canonicalQuery`. */
  readonly canonical: string;
}

/** A file with no SQL in it holds no model. */
export function readModelFile(
  path: string,
  text: string,
  shared: SharedInputs,
): (ModelDraft | ExternalModel)[] {
  const statements = statementsIn(path, text);
  return statements.length === 0 ? [] : readModels(path, splitModelFile(statements), shared);
}

export function readModels(
  path: string,
  file: ModelFile,
  shared: SharedInputs,
): (ModelDraft | ExternalModel)[] {
  const { config, defaults } = shared;
  return readHeaders(path, file, defaults, config).map((header) => {
    const { name, place, properties } = header;
    const kind = readKind(properties, config);
    const common = {
      key: tableKey(name),
      name,
      place,
      columns: optional(properties, 'columns', asColumns),
      description: optional(properties, 'description', asText) ?? leadingComment(file),
      audits: readAudits(header, file, shared),
    };
    if (kind.name === 'EXTERNAL') return { ...common, columns: common.columns ?? [] };
    if (seedOf(kind) && file.query) checkSeedQuery(file.query);
    const query = seedOf(kind) ? undefined : file.query;
    return completeModel({ ...common, kind }, header, { ...file, query }, shared);
  });
}

function completeModel(
  common: Pick<Model, 'key' | 'name' | 'place' | 'columns' | 'description' | 'audits'> & {
    readonly kind: Kind;
  },
  header: ModelHeader,
  file: ModelFile,
  { config, defaults }: SharedInputs,
): ModelDraft {
  const { properties, layers, locals } = header;
  const statements = {
    preStatements: [...defaults.preStatements, ...file.preStatements],
    postStatements: [...defaults.postStatements, ...file.postStatements],
    onVirtualUpdate: [...defaults.onVirtualUpdate, ...file.onVirtualUpdate],
  };
  const templates = [
    ...(file.query ? [file.query] : []),
    ...Object.values(statements).flat(),
    ...kindTemplates(common.kind),
    ...common.audits.flatMap((audit) => Object.values(audit.arguments)),
  ];
  const { python, signals } = file;
  const scope = scopeFor(
    templates,
    locals,
    config,
    [python, signals].flatMap((code) => code?.variables ?? []),
  );
  const withSql = { ...common, ...statements, query: file.query, python, signals, scope };
  const { query, queryTables, ...scanned } = scanModel(withSql, config);
  const dependsOn = optional(properties, 'depends_on', (value) => asTableKeys(value, config.catalog)) ?? [];
  const reads = new Set([...queryTables, ...dependsOn]);
  const model: Model = {
    ...withSql,
    ...readMetadata(properties),
    ...readTableSettings(layers),
    reads: [...reads].filter((key) => key !== common.key).sort(),
    readsItself: reads.has(common.key),
    schedule: readSchedule(properties),
    partitionedBy: optional(properties, 'partitioned_by', asPartitionFields) ?? [],
    columnDescriptions: optional(properties, 'column_descriptions', asDescriptions) ?? columnComments(query),
    grants: readGrants(properties, layers.at(-1), common.kind),
  };
  checkModel(model, properties);
  const settings = file.isTranslated ? sqlSettings(config) : header.settings;
  return { model: withPlaceholders(model, { ...header, settings }), ...scanned };
}

/** The default audits, then the model's own. An audit in the model's file hides one of the same name in audits/. */
function readAudits(
  { name, layers, locals }: ModelHeader,
  file: ModelFile,
  { config, audits }: SharedInputs,
): AuditUse[] {
  const inline = new Map<string, AuditDefinition>();
  for (const audit of file.audits.map((block) => readAudit(block, config))) {
    if (inline.has(audit.name)) throw repeated(`The audit ${audit.name}`, audit.place);
    inline.set(audit.name, audit);
  }
  const target: AuditTarget = {
    name,
    config,
    bindings: locals.bindings,
    findAudit: (wanted) => inline.get(wanted) ?? audits.get(wanted),
  };
  return layers.flatMap((layer) => optional(layer, 'audits', (value) => asAuditUses(value, target)) ?? []);
}

function leadingComment({ header }: ModelFile): string | undefined {
  return commentsIn(header?.first.before ?? '').join('\n') || undefined;
}

function columnComments(query: Tokens | undefined): Record<string, string> {
  const columns = query ? outputColumns(query) : [];
  return Object.fromEntries(
    columns.flatMap(({ name, comment }) => (name && comment ? [[name, comment]] : [])),
  );
}
