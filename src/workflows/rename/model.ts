import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { escapeRegExp } from '../../core/mask.ts';
import { type Token, type Tokens, tokensOf } from '../../core/sql/lexer.ts';
import { type TableName, tableKey } from '../../core/sql/names.ts';
import { splitTokens } from '../../core/sql/statements.ts';
import { tableMentions } from '../../core/sql/table-mentions.ts';
import { nameOf } from '../../core/sql/tokens.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import type { Config } from '../../project/config/config.ts';
import { listFiles } from '../../project/files/list.ts';
import type { Model } from '../../project/models/model.ts';
import { renamedSql } from '../../project/models/renamed-sql.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import type { Project } from '../../project/project.ts';
import { catalogsOf, inLocalCatalog } from '../../project/python/catalogs.ts';
import {
  applyEdits,
  cannotRename,
  type Edit,
  type EditedFile,
  inFile,
  matchEdits,
  nameEdit,
  placeIn,
  type Source,
  shifted,
  sourcesIn,
  tokensOfSource,
} from './edits.ts';
import { yamlFiles } from './project-files.ts';
import { isQuery, type Scalar, scalarsOf } from './yaml-scalars.ts';

interface Renaming {
  readonly from: TableName;
  readonly to: TableName;
  readonly config: Config;
}

const PYTHON_STRING = /#.*|("""|'''|"|')(?:\\[\s\S]|(?!\1)[^\\])*\1/g;
/** Under these keys of the older formats, each key is a model's name. */
const KEYED_BY_MODEL = ['checks', 'models', 'semantic_models'];

export function modelEdits(checked: CheckedProject, model: Model, to: TableName): EditedFile[] {
  const { root, config } = checked.project;
  const renaming = { from: model.name, to, config };
  const sources = sourcesIn(root);
  const edit = (files: readonly string[], editsOf: (source: Source) => Edit[]) =>
    files
      .map(sources)
      .flatMap((source) => (mentions(source, model.name) ? inFile(source, editsOf(source)) : []));
  const under = (extension: string): string[] =>
    ['models', 'audits', 'macros', 'signals'].flatMap((folder) => listFiles(config, folder, [extension]));
  const atTop = (pattern: RegExp): string[] => readdirSync(root).filter((file) => pattern.test(file));
  const edits = [
    ...edit(under('.sql'), (source) => sqlEdits(tokensOfSource(source), renaming)),
    ...edit([...under('.py'), ...atTop(/^config\.py$/)], ({ text }) =>
      [...text.matchAll(PYTHON_STRING)].flatMap((match) =>
        shifted(textEdits(match[0], renaming), match.index),
      ),
    ),
    ...edit(Object.values(yamlFiles(checked)).flat(), (source) =>
      scalarsOf(source).flatMap((scalar) => scalar.place(scalarEdits(scalar, source, renaming))),
    ),
    ...edit(atTop(/^config\.ya?ml$|-deploy\.ya?ml$/), ({ text }) => textEdits(text, renaming)),
  ];
  const { file } = model.place;
  const { text } = sources(file);
  const edited = applyEdits(edits, sources);
  const own = edited.find((each) => each.file === file) ?? { file, before: text, after: text };
  return [{ ...own, movesTo: newPath(checked.project, model, to) }, ...edited.filter((each) => each !== own)];
}

function mentions({ text }: Source, { table }: TableName): boolean {
  return text.toLowerCase().includes(table);
}

function isOldName(name: TableName, { from, config }: Renaming): boolean {
  return tableKey(inLocalCatalog(name, config)) === tableKey(from);
}

function sqlEdits(tokens: Tokens, renaming: Renaming): Edit[] {
  const { to, config } = renaming;
  return splitTokens(tokens).flatMap((statement) => {
    const names = tableMentions(statement, config.catalog)
      .filter(({ name }) => isOldName(name, renaming))
      .flatMap(({ tokens: written }) => [
        [written.at(-1), to.table] as const,
        [written.at(-3), to.schema] as const,
      ])
      .flatMap(([token, name]) =>
        token && nameOf(token) !== name ? nameEdit(token, token.offset, name) : [],
      );
    // In a query, a string is data.
    const isHeader = ['MODEL', 'AUDIT'].includes(statement[0]?.key ?? '');
    const holdsNames = ({ kind, text }: Token): boolean =>
      kind === 'jinja' || text.startsWith('`') || (isHeader && kind === 'string');
    const texts = statement
      .filter(holdsNames)
      .flatMap(({ text, offset }) => shifted(textEdits(text, renaming), offset));
    return [...names, ...texts];
  });
}

/** For text that ldk cannot read as SQL. */
function textEdits(text: string, { from, to, config }: Renaming): Edit[] {
  const [schema, table] = [from.schema, from.table].map(escapeRegExp);
  const isDefault = from.catalog === config.catalog;
  const catalogs = [from.catalog, ...(isDefault ? [catalogsOf(config).written] : [])].map(escapeRegExp);
  const prefix = String.raw`(?:"?(?:${catalogs.join('|')})"?\.)${isDefault ? '?' : ''}`;
  const name = new RegExp(String.raw`(?<![\w."]|"\.)(${prefix}"?)${schema}("?\."?)${table}\b`, 'gi');
  return matchEdits(text, name, ([, before, dot]) => before + to.schema + dot + to.table);
}

function scalarEdits(scalar: Scalar, source: Source, renaming: Renaming): Edit[] {
  const { value, keys, path, isKey } = scalar;
  if (isQuery(scalar) || (!isKey && ['filter', 'fail_condition'].includes(keys.at(-1) ?? '')))
    return sqlEdits(tokensOf(value), renaming);
  const isOlderKey = isKey && path.length === 2 && KEYED_BY_MODEL.includes(keys[0] ?? '');
  const namesModel = isKey
    ? isOlderKey || (path.length === 3 && keys[1] === 'inputs')
    : keys[0] === 'depends_on' || (path.length === 2 && keys[1] === 'model');
  const name = namesModel ? tryTableName(value, renaming.config.catalog) : undefined;
  if (!name || !isOldName(name, renaming)) return [];
  const edits = textEdits(value, renaming);
  if (
    isOlderKey &&
    keys[0] !== 'checks' &&
    !scalar.at(...path, 'alias') &&
    name.table !== renaming.to.table
  ) {
    throw cannotRename(
      'This semantic model takes its name from the model, so its metrics and joins would lose it.',
      placeIn(source, scalar.place(edits)[0]?.start ?? 0),
      `Give it \`alias: ${name.table}\` first.`,
    );
  }
  return edits;
}

/** A file or a folder that is named after the model follows it. */
function newPath(
  { root, models }: Project,
  { name, place: { file } }: Model,
  to: TableName,
): string | undefined {
  if (models.filter(({ place }) => place.file === file).length > 1) return undefined;
  const { dir, name: stem, ext } = posix.parse(file);
  const isInSchema = dir.includes('/') && posix.basename(dir).toLowerCase() === name.schema;
  const folder = isInSchema && name.schema !== to.schema ? posix.join(dir, '..', to.schema) : dir;
  const path = posix.join(folder, (stem.toLowerCase() === name.table ? to.table : stem) + ext);
  if (path.toLowerCase() === file.toLowerCase()) return undefined;
  if (!existsSync(join(root, path))) return path;
  throw cannotRename(
    `The model's file would become ${path}, which exists.`,
    { file },
    'Move that file first.',
  );
}

/** The first model whose SQL means something else than before, apart from the name. */
export function changedByRename(
  before: Project,
  after: Project,
  from: string,
  to: string,
): Model | undefined {
  const renamed = (key: string): string => (key === from ? to : key);
  const models = new Map(after.models.map((model) => [model.key, model]));
  return before.models.find((model) => {
    if (model.key !== from && !model.reads.includes(from)) return false;
    const now = models.get(renamed(model.key));
    if (!now || now.reads.includes(from)) return true;
    const [was, is] = [
      renamedSql(model, renamed, before.config),
      renamedSql(now, (key) => key, after.config),
    ];
    return was?.query !== is?.query;
  });
}
