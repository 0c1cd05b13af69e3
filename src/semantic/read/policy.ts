import { UserError } from '../../core/errors.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { anyValue, section } from '../../project/yaml/schema.ts';
import { type Filter, parseFilter } from '../query.ts';
import type { PolicyDraft } from './draft.ts';
import { itemsOf, mention, metaKeys, metaOf, name } from './fields.ts';

const policySchema = section({ group: name, ...metaKeys, ...anyValue('mask', 'filter') });

export function readPolicy(yaml: Yaml): PolicyDraft {
  const parsed = yaml.parse(policySchema);
  return {
    name: parsed.group,
    meta: metaOf(parsed),
    place: yaml.place,
    masked: itemsOf(yaml.at('mask')).map(mention),
    filters: itemsOf(yaml.at('filter')).map(readFilter),
  };
}

function readFilter({ value, place }: Yaml): Filter {
  try {
    return parseFilter(value);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(error.message, { code: 'semantic-model', place, fix: error.fix });
  }
}
