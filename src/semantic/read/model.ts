import { UserError } from '../../core/errors.ts';
import { tableKey } from '../../core/sql/names.ts';
import { parseTableName } from '../../project/models/table-name.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { anyValue, isMapping, section, text } from '../../project/yaml/schema.ts';
import { findNamed } from '../layer.ts';
import type { DimensionDraft, ModelDraft, SegmentDraft } from './draft.ts';
import {
  checkedName,
  isAbsent,
  isPublic,
  itemsOf,
  mention,
  metaKeys,
  metaOf,
  name,
  namedItems,
} from './fields.ts';
import { readGranularity } from './granularity.ts';
import { readJoin } from './join.ts';
import { BEHAVIOR_KEYS, behaviorOf, readMeasure } from './measure.ts';
import { readPolicy } from './policy.ts';
import { readRollup } from './rollup.ts';

const sharedKeys = {
  ...metaKeys,
  ...anyValue('dimensions', 'measures', 'segments', 'joins', 'policies', 'rollups'),
};
const modelSchema = section({ name, ...anyValue('kind', 'depends_on'), ...sharedKeys });
const olderSchema = section({ alias: name.optional(), ...sharedKeys });
const selectionSchema = section(anyValue('includes', 'excludes', 'enhancements', 'proxies'));
const dimensionSchema = section({
  name: text,
  public: isPublic,
  ...metaKeys,
  ...anyValue('mask_expression', 'granularities', ...BEHAVIOR_KEYS),
});
const proxySchema = section({ measure: text, public: isPublic, ...metaKeys, ...anyValue('name') });
const segmentSchema = section({ expression: text, public: isPublic, ...metaKeys, ...anyValue('name') });

export function readModel(yaml: Yaml, catalog: string): ModelDraft {
  const parsed = yaml.parse(modelSchema);
  const [only, second] = itemsOf(yaml.at('depends_on'));
  if (second) {
    throw new UserError('A semantic model wraps one model.', {
      code: 'semantic-model',
      place: second.place,
      fix: 'Give each model a semantic model of its own, and declare a join.',
    });
  }
  const dependsOn = mention(only ?? yaml.at('depends_on'));
  return {
    name: parsed.name,
    meta: metaOf(parsed),
    place: yaml.at('name').place,
    dependsOn: { ...dependsOn, name: tableKey(parseTableName(dependsOn.name, catalog, dependsOn.place)) },
    ...readMembers(parsed.name, yaml),
  };
}

/** `written` is the key that it stands under: the name of the model that it wraps. */
export function readOlderModel(written: string, yaml: Yaml, catalog: string): ModelDraft {
  const { place } = yaml;
  const parsed = yaml.parse(olderSchema);
  const table = parseTableName(written, catalog, place);
  const alias = parsed.alias ?? checkedName(table.table, yaml);
  const dependsOn = { name: tableKey(table), place };
  return { name: alias, meta: metaOf(parsed), place, dependsOn, ...readMembers(alias, yaml) };
}

function readMembers(model: string, yaml: Yaml): Omit<ModelDraft, 'name' | 'meta' | 'place' | 'dependsOn'> {
  const rollups = namedItems(yaml.at('rollups')).map(([written, item]) => readRollup(written, item));
  return {
    ...readDimensions(yaml.at('dimensions')),
    measures: namedItems(yaml.at('measures')).map(([written, item]) => readMeasure(written, item)),
    segments: namedItems(yaml.at('segments')).map(([written, item]) => readSegment(written, item)),
    joins: namedItems(yaml.at('joins')).map(([target, item]) => readJoin(model, target, item)),
    policies: itemsOf(yaml.at('policies')).map(readPolicy),
    rollups: rollups.length > 0 ? rollups : undefined,
  };
}

/** A list, or the older selection from all of the model's columns. With neither, it is all of them. */
function readDimensions(yaml: Yaml): Pick<ModelDraft, 'dimensions' | 'everyColumnBut'> {
  const isSelection = isAbsent(yaml) || (isMapping(yaml.value) && !('name' in yaml.value));
  if (!isSelection) return { dimensions: itemsOf(yaml).map(readDimension) };
  yaml.parse(selectionSchema);
  const [included, enhanced] = [yaml.at('includes'), yaml.at('enhancements')].map((list) =>
    itemsOf(list).map(readDimension),
  ) as [DimensionDraft[], DimensionDraft[]];
  const excluded = itemsOf(yaml.at('excludes')).map(mention);
  const plain = included.filter((each) => !findNamed([...enhanced, ...excluded], each.name));
  const proxies = namedItems(yaml.at('proxies')).map(([written, item]) => readProxy(written, item));
  return {
    dimensions: [...plain, ...enhanced, ...proxies],
    everyColumnBut: included.length > 0 ? undefined : excluded,
  };
}

function readDimension(yaml: Yaml): DimensionDraft {
  if (!isMapping(yaml.value)) return { ...mention(yaml), meta: {}, public: true, granularities: [] };
  const parsed = yaml.parse(dimensionSchema);
  const mask = yaml.at('mask_expression');
  return {
    name: parsed.name,
    meta: metaOf(parsed, behaviorOf(yaml)?.value),
    place: yaml.place,
    public: parsed.public,
    mask: isAbsent(mask) ? undefined : mask.sql(),
    granularities: namedItems(yaml.at('granularities')).map(([written, item]) =>
      readGranularity(written, item),
    ),
  };
}

function readProxy(written: string, yaml: Yaml): DimensionDraft {
  const parsed = yaml.parse(proxySchema);
  const named = { name: written, meta: metaOf(parsed), place: yaml.place };
  return { ...named, public: parsed.public, granularities: [], proxy: mention(yaml.at('measure')) };
}

function readSegment(written: string, yaml: Yaml): SegmentDraft {
  const parsed = yaml.parse(segmentSchema);
  const expression = yaml.at('expression').sql();
  return { name: written, meta: metaOf(parsed), place: yaml.place, public: parsed.public, expression };
}
