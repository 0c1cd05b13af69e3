import { UserError } from '../../core/errors.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { anyValue, section, word } from '../../project/yaml/schema.ts';
import { GRANULARITIES } from '../layer.ts';
import type { Mention, RollupDraft } from './draft.ts';
import { isAbsent, itemsOf, mention, metaKeys, metaOf } from './fields.ts';

const rollupSchema = section({
  granularity: word(GRANULARITIES).optional(),
  ...metaKeys,
  ...anyValue('name', 'measures', 'dimensions', 'segments', 'time_dimension', 'rollups'),
});

export function readRollup(name: string, yaml: Yaml): RollupDraft {
  const parsed = yaml.parse(rollupSchema);
  const names = (key: string): Mention[] => itemsOf(yaml.at(key)).map(mention);
  const [measures, dimensions, joined] = [names('measures'), names('dimensions'), names('rollups')];
  const time = isAbsent(yaml.at('time_dimension')) ? undefined : mention(yaml.at('time_dimension'));
  const { place } = yaml;
  const refuse = (fault: string, fix: string): UserError =>
    new UserError(`The rollup ${name} ${fault}.`, { code: 'semantic-model', place, fix });
  if (parsed.granularity && !time) throw refuse('has a granularity and no time_dimension', 'Add one.');
  if (!time && measures.length + dimensions.length === 0)
    throw refuse('holds nothing', 'Give it measures, dimensions or a time_dimension.');
  if (joined.length !== 0 && joined.length !== 2)
    throw refuse('must join exactly two rollups', 'Write `rollups: [model.rollup, model.rollup]`.');
  const members = { measures, dimensions, segments: names('segments'), time };
  return { name, meta: metaOf(parsed), place, ...members, granularity: parsed.granularity, joined };
}
