import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { isHosted } from '../../cluster/render/catalogs.ts';
import { mapAtOnce } from '../../core/at-once.ts';
import { asUserError, formatPlace, type Place, UserError } from '../../core/errors.ts';
import { type Column, quoteTable, type TableName, tableKey } from '../../core/sql/names.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { count, nearestNames } from '../../core/words.ts';
import { tablesCreatedBefore } from '../../engine/prepare/created-tables.ts';
import type { CatalogSetting } from '../../project/catalogs/settings.ts';
import { fixtureKeys, isFixtureName } from '../../project/fixtures.ts';
import { SAMPLE_MOMENT } from '../../project/models/loading.ts';
import { attempt } from '../../project/problems.ts';
import type { Project } from '../../project/project.ts';
import { loadSettings } from '../../project/settings/settings.ts';
import { mentionsIn, sourceTables } from '../check/mentions.ts';
import { holdsData } from '../openlineage/statement.ts';
import { typeGuesser } from './guess-types.ts';
import { usedColumns } from './used-columns.ts';

/** A table that models read, and that nothing in the project makes. */
export interface Source {
  readonly key: string;
  readonly name: TableName;
  /** Where a model first names it. */
  readonly place: Place;
  /** False in a catalog that ldk does not host, and for a name that no file may have. */
  readonly takesFixture: boolean;
}

export interface MissingSource extends Source {
  /** Those that the models use. Their types are as declared, or else guessed. */
  readonly columns: readonly Column[];
  /** "Did you mean …? ", or empty. */
  readonly hint: string;
}

export class MissingSourcesError extends UserError {
  readonly sources: readonly MissingSource[];

  constructor(sources: readonly MissingSource[], cause: unknown) {
    const mayStub = sources.some(({ takesFixture }) => takesFixture);
    super(`The models read ${count(sources.length, 'table that does', 'tables that do')} not exist.`, {
      code: 'missing-source',
      place: sources[0]?.place,
      details: sources.flatMap((source) => [
        `${source.key}, at ${formatPlace(source.place)}`,
        `  ${usageText(source)} ${source.hint}`.trimEnd(),
      ]),
      fix: `Correct each wrong name.${mayStub ? ' Give the others a file under fixtures/<catalog>/<schema>/: `ldk up --stub-sources` writes empty ones.' : ''}`,
      cause,
    });
    this.sources = sources;
  }
}

const AT_ONCE = 4;
const NOT_FOUND = ['CATALOG_NOT_FOUND', 'SCHEMA_NOT_FOUND', 'TABLE_NOT_FOUND'];

/** Trino stops at the first table that it misses. In place of such an `error`, this names them all. */
export async function withAllMissingSources(
  error: unknown,
  trino: Trino,
  project: Project,
): Promise<unknown> {
  if (project.config.remote || !isQueryError(error, ...NOT_FOUND)) return error;
  const catalogs = await chooseCatalogs(project.config, await loadSettings(project.root));
  const absent = await absentFrom((text) => trino.query(text), sourcesWithoutFixture(project, catalogs));
  return absent.length > 0 ? new MissingSourcesError(await describeMissing(project, absent), error) : error;
}

/** `leftOut` has the keys of the models, and of any other table that is no source. */
export function sourcesWithoutFixture(
  project: Project,
  catalogs: readonly CatalogSetting[],
  leftOut: Iterable<string> = project.models.map(({ key }) => key),
): Source[] {
  const { root, config, models } = project;
  const created = models.flatMap(
    (model) =>
      attempt([], () => tablesCreatedBefore(model, config, { ...SAMPLE_MOMENT, thisModel: model.name })) ??
      [],
  );
  const supplied = new Set([...leftOut, ...fixtureKeys(root), ...created.map(tableKey)]);
  const outside = catalogs.flatMap(({ catalog }) => (isHosted(catalog) ? [] : catalog.name));
  return sourceTables(mentionsIn(project, []), supplied)
    .filter(({ name }) => holdsData(name))
    .map(({ key, name, place }) => ({
      key,
      name,
      place,
      takesFixture: !outside.includes(name.catalog) && isFixtureName(name),
    }));
}

export async function absentFrom(
  ask: (statement: string) => Promise<unknown>,
  sources: readonly Source[],
): Promise<Source[]> {
  const answers = await mapAtOnce(sources, AT_ONCE, ({ name }) =>
    ask(`SELECT 1 FROM ${quoteTable(name)} LIMIT 0`).catch(asUserError),
  );
  return sources.filter((_, index) => isQueryError(answers[index], ...NOT_FOUND));
}

export async function describeMissing(
  project: Project,
  sources: readonly Source[],
): Promise<MissingSource[]> {
  if (sources.length === 0) return [];
  const { root, models, externalModels } = project;
  const used = await usedColumns(project, new Set(sources.map(({ key }) => key)));
  const known = [...models.map(({ key }) => key), ...fixtureKeys(root)];
  const guessTypes = typeGuesser(project);
  return sources.map((source) => {
    const { key, name } = source;
    const declared = externalModels.find((external) => external.key === key)?.columns;
    const columns = guessTypes(key, used.get(key) ?? []).map(
      (guess) => declared?.find(({ name }) => name === guess.name) ?? guess,
    );
    return { ...source, columns, hint: declared ? '' : nearestTable(name, known) };
  });
}

/** By the part that differs, since a long shared prefix would make any two tables of a schema look alike. */
function nearestTable(name: TableName, known: readonly string[]): string {
  const own = [name.catalog, name.schema, name.table];
  const nearest = known.find((key) => {
    const parts = key.split('.');
    const [index, another] = own.flatMap((part, at) => (part === parts[at] ? [] : at));
    if (index === undefined || another !== undefined) return false;
    return index === 0 || nearestNames(own[index] ?? '', [parts[index] ?? '']).length > 0;
  });
  return nearest ? `Did you mean ${nearest}? ` : '';
}

export function usageText({ columns }: MissingSource): string {
  const names = columns.map(({ name }) => name);
  return names.length > 0 ? `The models use ${names.join(', ')}.` : 'The models name none of its columns.';
}
