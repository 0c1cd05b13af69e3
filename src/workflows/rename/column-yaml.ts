import { escapeRegExp } from '../../core/mask.ts';
import { tokensOf } from '../../core/sql/lexer.ts';
import { renderSql } from '../../core/sql/render.ts';
import type { CheckedProject } from '../../engine/prepare/checked-project.ts';
import { SAMPLE_MOMENT } from '../../project/models/loading.ts';
import { macroContext, projectScope } from '../../project/models/scope.ts';
import { tryTableName } from '../../project/models/table-name.ts';
import { bareNameEdits, type ColumnRenaming, type OutputPolicy, queryEdits } from './column-sql.ts';
import {
  cannotRename,
  type Edit,
  type FileEdit,
  inFile,
  matchEdits,
  placeIn,
  type Source,
  type Sources,
} from './edits.ts';
import { yamlFiles } from './project-files.ts';
import { isQuery, type Scalar, type ScalarEdit, scalarsOf } from './yaml-scalars.ts';

export interface YamlRenaming extends ColumnRenaming {
  readonly checked: CheckedProject;
  readonly sources: Sources;
  /** By model key, the CTEs whose column is renamed too. */
  readonly ctes: ReadonlyMap<string, readonly string[]>;
}

/** Under these keys, text is for people. */
const PROSE = [
  'description',
  'owner',
  'format',
  'tags',
  'terms',
  'ai_context',
  'granularities',
  'values',
  'group',
];
/** A member under these is a measure, a segment or a rollup, though a column may have its name. */
const NOT_COLUMNS = ['measure', 'measures', 'segments', 'rollups', 'numerator', 'denominator'];
const SEMANTIC_COLUMNS = ['dimensions', 'policies', 'rollups'];
const SEMANTIC_SQL = ['expression', 'filters', 'time_dimension'];

export function yamlEdits(renaming: YamlRenaming): FileEdit[] {
  const { tests, packs, semantic } = yamlFiles(renaming.checked);
  const each = (
    files: readonly string[],
    editsOf: (scalar: Scalar, source: Source) => FileEdit[],
  ): FileEdit[] =>
    files
      .map(renaming.sources)
      .flatMap((source) => scalarsOf(source).flatMap((scalar) => editsOf(scalar, source)));
  const inPlace = (editsOf: typeof packEdits) => (scalar: Scalar, source: Source) =>
    scalar.value.toLowerCase().includes(renaming.from)
      ? inFile(source, scalar.place(editsOf(scalar, source, renaming)))
      : [];
  return [
    ...each(tests, (scalar, source) => testEdits(scalar, source, renaming)),
    ...each(packs, inPlace(packEdits)),
    ...each(semantic, inPlace(semanticEdits)),
  ];
}

function keyOf(written: unknown, { localKey }: YamlRenaming): string {
  return localKey(String([written].flat()[0]));
}

/** An edit of the whole scalar, if it is the column's name. */
function whole({ value }: Scalar, from: string, text: string): Edit[] {
  return value.trim().toLowerCase() === from ? [{ start: 0, end: value.length, text }] : [];
}

/** A CSV file's first row that has a cell of that name. */
export function csvHeaderEdits(text: string, { from, to }: ColumnRenaming): Edit[] {
  const cell = new RegExp(
    String.raw`(?<=(?:^\uFEFF?|[,;|\t]) *"?)${escapeRegExp(from)}(?="? *(?:[,;|\t]|$))`,
    'gim',
  );
  return matchEdits(text, cell, () => to).slice(0, 1);
}

function embeddedQueryEdits(
  scalar: Scalar,
  source: Source,
  renaming: YamlRenaming,
  policy: OutputPolicy,
  table?: string,
): Edit[] {
  const { config } = renaming.checked.project;
  const { value } = scalar;
  // A rule's `${variable}` is no SQL. A string of the same length leaves every place as it is.
  const text = value.replace(/(?<!')\$\{(\w+)\}/g, "'$1 '");
  const thisModel = tryTableName(table ?? '', config.catalog);
  const context = macroContext(projectScope(config), config, {
    ...SAMPLE_MOMENT,
    stage: 'auditing',
    thisModel,
  });
  const { file, line = 1 } = placeIn(source, scalar.place([{ start: 0, end: 1, text }])[0]?.start ?? 0);
  const tokens = renderSql({ text, place: { file, line, column: 1 } }, context);
  const padding = '\n'.repeat(line - 1);
  const { edits, renamesOutput } = queryEdits(tokens, renaming, policy, () => ({
    file,
    text: padding + text,
  }));
  if (policy === 'rename' && !renamesOutput)
    throw cannotRename(
      `No select item of this query gives ${renaming.from}.`,
      { file, line },
      `Write it as … AS ${renaming.from}.`,
    );
  return edits.map((edit) => ({
    ...edit,
    start: edit.start - padding.length,
    end: edit.end - padding.length,
  }));
}

/** The path is `test, inputs, table, …`, `test, outputs, query, …` or `test, outputs, ctes, name, …`. */
function testEdits(scalar: Scalar, source: Source, renaming: YamlRenaming): FileEdit[] {
  const { from, to, owners, ctes, sources } = renaming;
  const { value, isKey, path } = scalar;
  const [test = '', side, table, cte] = path;
  const depth = table === 'ctes' && side === 'outputs' ? 4 : 3;
  const [part, ...rest] = path.slice(depth);
  if (part === undefined || (side !== 'inputs' && side !== 'outputs')) return [];
  const model = keyOf(scalar.at(test, 'model'), renaming);
  const isRenamed =
    depth === 4
      ? ctes.get(model)?.includes(String(cte).toLowerCase())
      : owners.has(side === 'inputs' ? keyOf(table, renaming) : model);
  const isColumn = isKey && rest.length === (part === 'rows' ? 2 : 1) && part !== 'csv_settings';
  const here = (edits: readonly Edit[]): FileEdit[] => inFile(source, scalar.place(edits));
  if (isColumn) return here(whole(scalar, from, isRenamed ? to : value));
  if (!isRenamed || isKey || rest.length > 0) return [];
  if (part === 'rows') return here(csvHeaderEdits(value, renaming));
  if (part === 'query')
    return value.toLowerCase().includes(from)
      ? here(embeddedQueryEdits(scalar, source, renaming, 'rename'))
      : [];
  if (part !== 'path') return [];
  const rows = sources(value);
  const isCsv =
    (scalar.at(...path.slice(0, depth), 'format') ?? value.split('.').at(-1)?.toLowerCase()) === 'csv';
  const keys = isCsv ? [] : scalarsOf(rows).filter((each) => each.isKey && each.path.length === 2);
  return inFile(
    rows,
    isCsv ? csvHeaderEdits(rows.text, renaming) : keys.flatMap((key) => key.place(whole(key, from, to))),
  );
}

function packEdits(scalar: Scalar, source: Source, renaming: YamlRenaming): ScalarEdit[] {
  const { value, keys, path, isKey } = scalar;
  if (['semantic', 'metric'].includes(String(scalar.at('kind')))) return [];
  const isOlder = keys[0] === 'checks';
  const table = keyOf(isOlder ? path[1] : scalar.at('depends_on'), renaming);
  if (isQuery(scalar)) return embeddedQueryEdits(scalar, source, renaming, 'keep', table);
  if (!renaming.owners.has(table)) return [];
  const own = path.slice(isOlder ? 2 : 0);
  if (own[0] === 'profiles') return isKey ? [] : whole(scalar, renaming.from, renaming.to);
  const tokens = (): ReturnType<typeof tokensOf> => tokensOf(value);
  const isRule =
    typeof own[1] === 'number' && own.length === (isKey ? 3 : 2) && (isOlder || own[0] === 'rules');
  if (isRule)
    return bareNameEdits(
      tokens().filter(({ offset }) => offset > value.indexOf('(') && offset < value.lastIndexOf(')')),
      renaming,
    );
  return !isKey && ['filter', 'fail_condition'].includes(keys.at(-1) ?? '')
    ? bareNameEdits(tokens(), renaming)
    : [];
}

function semanticEdits(scalar: Scalar, _source: Source, renaming: YamlRenaming): ScalarEdit[] {
  const { from, to, owners, checked } = renaming;
  const { value, path } = scalar;
  const isOlder = scalar.at('kind') === undefined;
  const keys = scalar.keys.slice(isOlder ? 2 : 0);
  if (scalar.isKey || scalar.at('kind') === 'dq' || keys.some((key) => PROSE.includes(key))) return [];
  const wrappers = checked.drafts.models.flatMap(({ name, dependsOn }) =>
    owners.has(dependsOn.name) ? name.toLowerCase() : [],
  );
  const isOwn = owners.has(keyOf(isOlder ? path[1] : scalar.at('depends_on'), renaming));
  if (keys[0] === 'depends_on' || keys.includes('proxies') || NOT_COLUMNS.includes(keys.at(-1) ?? ''))
    return [];
  if (keys[0] === 'joins' && keys.includes('on')) {
    const join = path.slice(0, isOlder ? 4 : 2);
    const target = String(scalar.at(...join, 'name') ?? join.at(-1)).toLowerCase();
    return joinEdits(scalar, [isOwn, wrappers.includes(target)], renaming);
  }
  const member = new RegExp(
    String.raw`(?<=(?<![\w.])(?:${wrappers.join('|') || '(?!)'})\."?)${escapeRegExp(from)}\b`,
    'gi',
  );
  const isName = keys.at(-1) === 'name' && keys[0] !== 'dimensions';
  const namesColumns =
    !isName && (SEMANTIC_COLUMNS.includes(keys[0] ?? '') || SEMANTIC_SQL.includes(keys.at(-1) ?? ''));
  const isWord = ['type', 'operator', 'granularity'].includes(keys.at(-1) ?? '');
  return [
    ...matchEdits(value, member, () => to),
    ...(isOwn && namesColumns && !isWord && scalar.at('kind') !== 'metric'
      ? bareNameEdits(tokensOf(value), renaming)
      : []),
  ];
}

/** A shared column that is renamed on one side only becomes a pair. */
function joinEdits(
  scalar: Scalar,
  isRenamed: readonly [boolean, boolean],
  { from, to }: YamlRenaming,
): ScalarEdit[] {
  const [outer, side] = scalar.path.slice(-2);
  const names = isRenamed.map((each) => (each ? to : scalar.value));
  if (typeof outer === 'number' && typeof side === 'number') return whole(scalar, from, names[side] ?? from);
  if (names[0] === names[1]) return whole(scalar, from, names[0] ?? from);
  const pair = `[${names.join(', ')}]`;
  return whole(scalar, from, typeof side === 'number' ? pair : `[${pair}]`).map((edit) => ({
    ...edit,
    isNode: true,
  }));
}
