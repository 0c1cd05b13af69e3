import * as z from 'zod';
import { memoize } from '../../../core/collections.ts';
import type { Place } from '../../../core/errors.ts';
import type { SqlTemplate } from '../../../core/sql/fragment.ts';
import { type TableName, tableKey } from '../../../core/sql/names.ts';
import { didYouMean } from '../../../core/words.ts';
import { listFiles } from '../../../project/files/list.ts';
import { readTextFile } from '../../../project/files/text-file.ts';
import { parseTableName } from '../../../project/models/table-name.ts';
import { UnknownModelError } from '../../../project/models/unknown-model.ts';
import type { Project } from '../../../project/project.ts';
import { documentsOf } from '../../../project/yaml/documents.ts';
import { parseYaml, type Yaml } from '../../../project/yaml/file.ts';
import { anyValue, listOf, mapping, section, text } from '../../../project/yaml/schema.ts';
import { readRules } from './read-rules.ts';
import type { Rule } from './rule.ts';

/** The rules and profiles that one file sets for one table. */
export interface QualityPack {
  readonly key: string;
  readonly table: TableName;
  readonly place: Place;
  readonly filter?: SqlTemplate | undefined;
  readonly rules: readonly Rule[];
  readonly profiles: readonly string[];
  /** As written. */
  readonly yaml: Yaml;
  /** The text of its whole file. */
  readonly source: string;
}

type Pack = Omit<QualityPack, 'source'>;

const PACK_FOLDER = /^(?:models\/)?(?:dq|checks)\//;
/** Spares the parsing of other files, which need not be plain YAML. */
const MENTIONS_PACK = /(?:^|[{,]) *['"]?kind['"]?\s*:\s*['"]?dq\b|^rules\s*:/im;
const OTHER_KINDS = ['semantic', 'metric'];

const columnNames = listOf(text).nullish();
const packSchema = section({
  kind: z.preprocess((kind) => String(kind).toLowerCase(), z.literal('dq')).optional(),
  ...anyValue('name', 'description', 'tags', 'terms', 'owner', 'ai_context'),
  ...anyValue('depends_on', 'filter', 'profiles', 'rules', 'checks'),
});

/** The files that may hold packs. */
export function packFiles({ config }: Project): string[] {
  return ['dq', 'checks', 'models'].flatMap((folder) => listFiles(config, folder, ['.yml', '.yaml']));
}

export function readPacks(project: Project, files: readonly string[] = packFiles(project)): QualityPack[] {
  const { root } = project;
  return files.flatMap((file) => {
    const source = readTextFile(root, file);
    const isInFolder = PACK_FOLDER.test(file);
    if (!isInFolder && !MENTIONS_PACK.test(source)) return [];
    const documents = documentsOf(source, file).map((document) => parseYaml(document, file));
    if (!isInFolder && !documents.some(declaresPack)) return [];
    return documents.flatMap((yaml) => packsIn(yaml, project)).map((pack) => ({ ...pack, source }));
  });
}

/** Rules for a table count too, so that a missing or misspelt `kind` does not hide them. */
function declaresPack(yaml: Yaml): boolean {
  const hasRules = yaml.at('rules').value !== undefined && yaml.at('depends_on').value !== undefined;
  return hasRules || String(yaml.at('kind').value).toLowerCase() === 'dq';
}

function packsIn(yaml: Yaml, project: Project): Pack[] {
  if (yaml.value === null || OTHER_KINDS.includes(String(yaml.at('kind').value))) return [];
  const { depends_on, rules, profiles, checks } = yaml.parse(packSchema);
  const older = yaml.at('checks');
  older.parse(mapping.nullish());
  return [
    ...(checks && !depends_on && !rules && !profiles ? [] : [currentPack(yaml, project)]),
    ...older.entries().map(([name, entry]) => olderPack(name, entry, project)),
  ].map((pack) => ({ ...pack, filter: pack.filter ?? filterOf(yaml) }));
}

function currentPack(yaml: Yaml, project: Project): Pack {
  const dependsOn = yaml.at('depends_on');
  const name = (
    Array.isArray(dependsOn.value) && dependsOn.value.length === 1 ? dependsOn.at(0) : dependsOn
  ).parse(text);
  return { ...packFor(name, dependsOn.place, yaml, project), rules: readRules(yaml.at('rules')) };
}

/** Under a model's name: `filter`, `profiles`, and a list of rules for each dimension. */
function olderPack(name: string, yaml: Yaml, project: Project): Pack {
  yaml.parse(mapping);
  const lists = yaml.entries().filter(([key]) => key !== 'filter' && key !== 'profiles');
  const rules = lists.flatMap(([dimension, list]) => readRules(list, dimension));
  return { ...packFor(name, yaml.place, yaml, project), rules };
}

const knownTables = memoize(
  ({ models, externalModels }: Project) =>
    new Set([
      ...models.flatMap(({ key, reads }) => [key, ...reads]),
      ...externalModels.map(({ key }) => key),
    ]),
);

function packFor(name: string, place: Place, yaml: Yaml, project: Project): Omit<Pack, 'rules'> {
  const table = parseTableName(name, project.config.catalog, place);
  const key = tableKey(table);
  const known = knownTables(project);
  if (!known.has(key)) {
    throw new UnknownModelError(key, `These rules are for ${key}, and the project has no such model.`, {
      code: 'dq-rule',
      fix: `${didYouMean(key, known)}Name a model, an external model or a table that a model reads.`,
      place,
    });
  }
  return {
    key,
    table,
    place,
    yaml,
    filter: filterOf(yaml),
    profiles: yaml.at('profiles').parse(columnNames) ?? [],
  };
}

function filterOf(yaml: Yaml): SqlTemplate | undefined {
  return yaml.at('filter').value == null ? undefined : yaml.at('filter').sql();
}
