import { asUserError, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Use } from '../../core/sql/lineage/uses.ts';
import type { MacroContext } from '../../core/sql/macro-context.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { renderSql } from '../../core/sql/render.ts';
import { isName, nameOf } from '../../core/sql/tokens.ts';
import { didYouMean } from '../../core/words.ts';
import { readOrigins } from '../../engine/lineage/origins.ts';
import { type ProjectTables, projectTables } from '../../engine/lineage/tables.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { splitModelFile } from '../../project/models/file.ts';
import { seedOf } from '../../project/models/kinds/model-kinds.ts';
import { SAMPLE_MOMENT } from '../../project/models/loading.ts';
import type { AuditQuery, AuditUse, Model } from '../../project/models/model.ts';
import { pythonSource } from '../../project/models/python-code.ts';
import { sampleContext } from '../../project/models/reads.ts';
import { macroContext } from '../../project/models/scope.ts';
import { readStatements } from '../../project/models/sql-file.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import type { Project } from '../../project/project.ts';
import { inLocalCatalog } from '../../project/python/catalogs.ts';
import { headerEdits } from './column-header.ts';
import { BY_HAND, type ColumnRenaming, queryEdits } from './column-sql.ts';
import { csvHeaderEdits, yamlEdits } from './column-yaml.ts';
import {
  applyEdits,
  cannotRename,
  type EditedFile,
  type FileEdit,
  inFile,
  offsetAt,
  type Sources,
  sourcesIn,
} from './edits.ts';

export interface ColumnEdits {
  readonly files: readonly EditedFile[];
  /** The model, and the readers that hand the column on through a star. */
  readonly owners: ReadonlySet<string>;
}

export async function tablesOf(project: Project): Promise<ProjectTables> {
  const { config, models } = project;
  const { columns } = await readOrigins(
    project,
    new Set(models.flatMap(({ key, reads }) => [key, ...reads])),
  );
  return projectTables(config, new Map(models.map((model) => [model.key, model])), columns, (_key, resolve) =>
    resolve(),
  );
}

/** A reader that selects the column keeps its own name for it, so the change goes no further. */
export function columnEdits(
  checked: CheckedProject,
  known: ProjectTables,
  target: Model,
  from: string,
  to: string,
): ColumnEdits {
  const { project } = checked;
  const sources = sourcesIn(project.root);
  const owners = new Set([target.key]);
  const { config } = project;
  const localKey = (key: string): string => {
    const name = tryTableName(key, config.catalog);
    return name ? tableKey(inLocalCatalog(name, config)) : key;
  };
  const tables = {
    catalog: config.catalog,
    columnsOf: (name: TableName) => known.columnsOf(localKey(tableKey(name))),
  };
  const renaming = { from, to, owners, tables, localKey };
  const names = known.columnsOf(target.key)?.map(({ name }) => name);
  if (names && !names.includes(from)) {
    throw new UserError(`${target.key} has no column ${from}.`, {
      code: 'not-found',
      fix: `${didYouMean(from, names)}Its columns are: ${names.join(', ')}.`,
      exitCode: 2,
    });
  }
  const ctes = new Map<string, readonly string[]>();
  const queryStarts = new Map<string, number>();
  const resolved: FileEdit[] = [];
  for (const model of project.models) {
    if (model !== target && !model.reads.some((key) => owners.has(key))) continue;
    const seed = model === target && seedOf(model.kind);
    if (seed) resolved.push(...seedEdits(seed.path, renaming, sources));
    if (seedOf(model.kind) || (model !== target && isPythonWithout(model, from))) continue;
    const tokens = writtenQuery(model, project);
    const { edits, renamesOutput, renamedCtes } = queryEdits(
      tokens.query,
      renaming,
      model === target ? 'rename' : 'keep',
      sources,
    );
    if (model === target && !renamesOutput) throw notItsOwn(model, from);
    if (renamesOutput) owners.add(model.key);
    resolved.push(...edits);
    ctes.set(model.key, renamedCtes);
    queryStarts.set(model.key, offsetAt(sources(model.place.file).text, tokens.start));
  }
  const owning = project.models.filter(({ key }) => owners.has(key));
  const clash = owning.find(({ key }) => known.columnsOf(key)?.some(({ name }) => name === to));
  if (clash)
    throw cannotRename(`${clash.key} already has a column ${to}.`, clash.place, 'Choose another name.');
  resolved.push(...auditEdits(project, renaming, sources));
  // An audit's argument may be another table's column, which only its query shows.
  const isResolved = new Set(resolved.map(({ file, start }) => `${start} ${file}`));
  const headers = owning
    .flatMap(({ key, place }) =>
      inFile(sources(place.file), headerEdits(sources(place.file), queryStarts.get(key), renaming)),
    )
    .filter(({ file, start }) => !isResolved.has(`${start} ${file}`));
  const edits = [...resolved, ...headers, ...yamlEdits({ ...renaming, checked, sources, ctes })];
  return { files: applyEdits(edits, sources), owners };
}

function isPythonWithout({ python, columns = [] }: Model, column: string): boolean {
  const named = columns.map(({ name }) => name);
  return !!python && !named.includes(column) && !pythonSource(python).toLowerCase().includes(column);
}

/** By ldk's own macros, since the tokens of a translation have no place in the file. */
function renderAsWritten(template: SqlTemplate, context: MacroContext): Tokens {
  try {
    return renderSql({ text: template.text, place: template.place }, context);
  } catch (error) {
    const { message, place } = asUserError(error);
    throw cannotRename(`ldk can edit only SQL that it reads without SQLMesh: ${message}`, place, BY_HAND);
  }
}

/** From the file, since the model's own query may be a translation of it. */
function writtenQuery(model: Model, { root, config }: Project): { query: Tokens; start: Tokens[0]['place'] } {
  const { file } = model.place;
  const { query } = /\.sql$/i.test(file) ? splitModelFile(readStatements(root, file)) : {};
  if (!query)
    throw cannotRename(`${model.key} is not written in SQL.`, model.place, 'Rename the column by hand.');
  return { query: renderAsWritten(query, sampleContext(model, config, 'evaluating')), start: query.place };
}

function notItsOwn({ key, place }: Model, column: string): UserError {
  return cannotRename(
    `No select item of ${key} gives the name ${column}.`,
    place,
    'If it comes through a *, rename it in the table that it comes from, or list the columns.',
  );
}

function seedEdits(path: string, renaming: ColumnRenaming, sources: Sources): FileEdit[] {
  const edits = csvHeaderEdits(sources(path).text, renaming);
  if (edits.length > 0) return inFile(sources(path), edits);
  throw cannotRename(
    `This header spells ${renaming.from} in another way.`,
    { file: path },
    'Spell it so, and try again.',
  );
}

/** Every use counts, since an audit that names the column may serve other tables too. */
function auditEdits(
  { models, externalModels, standaloneAudits, config }: Project,
  renaming: ColumnRenaming,
  sources: Sources,
): FileEdit[] {
  const editsOf = (
    { query, scope }: AuditQuery,
    args: AuditUse['arguments'],
    thisModel?: TableName,
  ): readonly FileEdit[] => {
    const bound = { ...scope, bindings: { ...scope.bindings, ...args } };
    const context = macroContext(bound, config, { ...SAMPLE_MOMENT, stage: 'auditing', thisModel });
    const namesIt = renderSql(query, context).some(
      (token) => isName(token) && nameOf(token) === renaming.from,
    );
    return namesIt
      ? queryEdits(renderAsWritten(query, context), renaming, 'follow', sources, args).edits
      : [];
  };
  return [
    ...[...models, ...externalModels].flatMap(({ name, audits }) =>
      audits.flatMap((use) => (use.custom ? editsOf(use.custom, use.arguments, name) : [])),
    ),
    ...standaloneAudits.flatMap((audit) => editsOf(audit, audit.arguments)),
  ];
}

/** The first model whose columns or rows would come from other columns than before. */
export function changedByColumnRename(
  { models }: Project,
  [before, after]: readonly [ProjectTables, ProjectTables],
  { from, to, owners }: Pick<ColumnRenaming, 'from' | 'to' | 'owners'>,
): Model | undefined {
  const meaning = (tables: ProjectTables, key: string, old: string): string => {
    const named = (table: string = '', column?: string): unknown => [
      table,
      owners.has(table) && column === old ? to : column,
    ];
    const sourcesOf = (uses: readonly Use[]): unknown =>
      uses.map(({ table, column, kind, unknown }) => [named(table, column), kind, !unknown]);
    const { outputs = [], rows = [] } = tables.queryOf(key) ?? {};
    return JSON.stringify([
      outputs.map(({ name, uses }) => [named(key, name), sourcesOf(uses)]),
      sourcesOf(rows),
    ]);
  };
  return models.find(
    ({ key, reads }) =>
      [key, ...reads].some((each) => owners.has(each)) &&
      meaning(before, key, from) !== meaning(after, key, to),
  );
}
