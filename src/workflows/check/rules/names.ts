import { escapeRegExp } from '../../../core/mask.ts';
import { tableKey } from '../../../core/sql/names.ts';
import { didYouMean } from '../../../core/words.ts';
import { type Fault, fail, type Repair, warn } from '../../../project/fault.ts';
import { type Mention, sourceTables } from '../mentions.ts';
import { modelRule } from '../model-rule.ts';
import type { Rule } from '../rule.ts';
import type { Sources } from '../sources.ts';

export const qualifiedNames: Rule = modelRule(
  {
    name: 'qualified-names',
    finds: 'A table named without its catalog. In dq or audit SQL it warns. `--fix` mends it.',
    manual: 'B1 B5 F4',
  },
  'Tables of other catalogs, and those in dq and audit SQL, are named in full.',
  (sources) =>
    sources.mentions.flatMap((mention) => (mention.hasCatalog ? [] : partialNameFaults(mention, sources))),
);

export const undeclaredSources: Rule = modelRule(
  {
    name: 'undeclared-sources',
    finds: 'Warns of a source table that `external_models.yaml` lacks.',
    manual: 'B4 F4',
  },
  'Every source that models read is declared.',
  (sources) => {
    const declared = new Set(sources.project.externalModels.map(({ key }) => key));
    return sourceTables(sources.mentions, sources.modelKeys)
      .filter(
        (mention) =>
          !declared.has(mention.key) &&
          (mention.hasCatalog || catalogsHolding(mention, sources).length === 0),
      )
      .filter(({ name }) => name.catalog !== 'system' && name.schema !== 'information_schema')
      .map(({ key, place }) =>
        warn(
          `${key} is neither a model nor declared, so Vulcan's linter cannot find it and lineage stops there.`,
          place,
          `${didYouMean(key, [...declared, ...sources.modelKeys])}Declare it, with its columns, in external_models.yaml.`,
        ),
      );
  },
);

function partialNameFaults(mention: Mention, sources: Sources): Fault[] {
  const { name, place, key } = mention;
  const short = `${name.schema}.${name.table}`;
  const catalogs = catalogsHolding(mention, sources);
  if (catalogs.length > 0) {
    const keys = catalogs.map((catalog) => tableKey({ ...name, catalog })).join(' or ');
    const message = `${short} has no catalog, so it means ${key}, and not ${keys}.`;
    const repairs = catalogs.length === 1 ? catalogs.flatMap((catalog) => qualify(mention, catalog)) : [];
    return [fail(message, place, `Write ${keys}.`, repairs)];
  }
  if (mention.in === 'model') return [];
  const message = `${short} has no catalog, which Vulcan needs in ${mention.in} SQL.`;
  return [warn(message, place, `Write ${key}.`, qualify(mention, name.catalog))];
}

/** The other catalogs in which the project knows a table of this schema and name, if it knows none in this one. */
export function catalogsHolding({ key, name }: Mention, { project, mentions, modelKeys }: Sources): string[] {
  if (modelKeys.has(key)) return [];
  const known = [
    ...project.externalModels,
    ...project.models,
    ...mentions.filter(({ hasCatalog }) => hasCatalog),
  ];
  if (known.some((table) => table.key === key)) return [];
  const alike = known.filter((table) => table.name.schema === name.schema && table.name.table === name.table);
  return [...new Set(alike.map((table) => table.name.catalog))];
}

/** By pattern and not by column, because SQL inside YAML knows only its line. */
function qualify({ written, place }: Mention, catalog: string): Repair[] {
  if (!written) return [];
  // The catalog and its dot, in quotes only if it needs them.
  const prefix = tableKey({ catalog, schema: 'x', table: 'x' }).replace(/x\.x$/, '');
  const bare = new RegExp(`(?<=(?:^|FROM|JOIN|,)\\s*)${escapeRegExp(written)}(?!\\w)`, 'gi');
  return [
    {
      at: { file: place.file, line: place.line ?? 1 },
      edit: (line) => line.replace(bare, (found) => prefix + found),
    },
  ];
}
