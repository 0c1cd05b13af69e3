import { digest } from '../core/digest.ts';
import { quoteSchema, type TableName } from '../core/sql/names.ts';
import { DEFAULT_VIEW_NAMING, type ViewNaming } from '../project/config/view-naming.ts';
import { isEmbedded } from '../project/models/kinds/model-kinds.ts';
import { type Model, OWN_SCHEMA_PREFIX } from '../project/models/model.ts';
import type { Deployment, Owner } from './state/records.ts';

export const PROD = 'prod';

/** They must stay as they are: by them a writer finds what an earlier ldk left behind. */
const SCRATCH_SUFFIXES = { stage: '__stage', copy: '__rehearsal' } as const;
const ANY_SCRATCH_SUFFIX = `(${Object.values(SCRATCH_SUFFIXES).join('|')})+`;

/** Leaves room for the suffixes, and for the one that Iceberg gives a table's folder, within 128 characters. */
const MAX_NAME_PREFIX = 48;

/** A model, and where an environment's readers find it. */
export interface ModelView {
  readonly model: Model;
  readonly view: TableName;
}

/** Where the settings put a model's view: by default its own name in prod, and `schema__env` elsewhere. */
export function publicName(model: TableName, environment: string, naming: ViewNaming): TableName {
  const { suffixTarget: part, catalogs, schemaPrefix = '' } = naming;
  const catalog = catalogs.find(({ pattern }) => pattern.test(environment))?.catalog ?? model.catalog;
  const name = { ...model, catalog, schema: schemaPrefix + model.schema };
  return environment === PROD ? name : { ...name, [part]: `${name[part]}__${environment}` };
}

/** Where a plan put it, whatever the settings say by now. */
export function viewOf({ name, view }: Pick<Deployment, 'name' | 'view'>, environment: string): TableName {
  return view ?? publicName(name, environment, DEFAULT_VIEW_NAMING);
}

/** Whether the view's schema was made for that environment alone. */
export function isInOwnSchema({ catalog, schema }: TableName, environment: string): boolean {
  return [catalog, schema].some((part) => part.endsWith(`__${environment}`));
}

/** The schema of a model's tables. */
function physicalSchema(model: TableName, { schemaPrefix = '' }: Partial<ViewNaming> = {}): TableName {
  return { ...model, schema: `${schemaPrefix}${OWN_SCHEMA_PREFIX}${model.schema}` };
}

/** A name in each schema that holds the models' tables, or their views in that environment. */
export function schemasOf(models: readonly Model[], environment: string, naming: ViewNaming): TableName[] {
  return models.flatMap(({ name, kind }) =>
    isEmbedded(kind) ? [] : [physicalSchema(name, naming), publicName(name, environment, naming)],
  );
}

/** Whether `physicalName` can give this name for the model, under any state of the project. */
export function isTableOf(name: TableName, model: TableName, projectId: string): boolean {
  return (
    name.table.replace(/_[0-9a-f]{12}$/, '') === `${model.table.slice(0, MAX_NAME_PREFIX)}__${projectId}` &&
    quoteSchema(name) === quoteSchema(physicalSchema(model))
  );
}

/** The project id in the name marks the table as this project's. */
export function physicalName(
  model: TableName,
  owner: Owner,
  identity: unknown,
  naming: ViewNaming,
): TableName {
  const hash = digest([owner.stateId, model, identity]).slice(0, 12);
  return {
    ...physicalSchema(model, naming),
    table: `${model.table.slice(0, MAX_NAME_PREFIX)}__${owner.projectId}_${hash}`,
  };
}

/** The view that holds the receipt of a project's last write to a gateway, in the schema of one of its tables. */
export function receiptName(beside: TableName, projectId: string): TableName {
  return { ...beside, table: `ldk_receipt_${projectId}` };
}

/** The view that repeats, for the tables in this schema that cannot load an interval twice, what they have loaded. */
export function loadRecordName(beside: TableName, projectId: string): TableName {
  return { ...beside, table: `ldk_loads_${projectId}` };
}

/** A receipt or a load record. */
export function isReceiptName({ schema, table }: TableName): boolean {
  return schema.startsWith(OWN_SCHEMA_PREFIX) && /^ldk_(receipt|loads)_[0-9a-f]{8}$/.test(table);
}

export function scratchName(table: TableName, purpose: keyof typeof SCRATCH_SUFFIXES): TableName {
  return { ...table, table: table.table + SCRATCH_SUFFIXES[purpose] };
}

export function withoutScratchSuffix(name: TableName): TableName {
  return { ...name, table: name.table.replace(new RegExp(`${ANY_SCRATCH_SUFFIX}$`), '') };
}

export function isScratchName({ schema, table }: TableName, projectId: string): boolean {
  return (
    schema.startsWith(OWN_SCHEMA_PREFIX) &&
    new RegExp(`__${projectId}_[0-9a-f]{12}${ANY_SCRATCH_SUFFIX}$`).test(table)
  );
}

/** The model that a physical or scratch table of any ldk project is named after. */
export function modelBehind({ catalog, schema, table }: TableName): string | undefined {
  const name = /^(.+)__[0-9a-f]{8}_[0-9a-f]{12}(__[a-z]+)*$/.exec(table)?.[1];
  return name && schema.startsWith(OWN_SCHEMA_PREFIX)
    ? `${catalog}.${schema.slice(OWN_SCHEMA_PREFIX.length)}.${name}`
    : undefined;
}

/** The alias that marks a public view as this project's. Trino keeps aliases in a view's text, but no comments. */
export function viewMark(projectId: string): string {
  return `ldk_project_${projectId}`;
}

/** Without an id, whether it is any project's. */
export function hasViewMark(text: string, projectId = ''): boolean {
  return text.includes(viewMark(projectId));
}
