import { type Place, UserError } from '../../core/errors.ts';
import { catalogName } from '../catalogs/settings.ts';
import type { Yaml } from '../yaml/file.ts';
import { mapping, word } from '../yaml/schema.ts';

/** Where the views of each environment go. */
export interface ViewNaming {
  /** The part of a name that gets `__env` outside prod. */
  readonly suffixTarget: 'schema' | 'table' | 'catalog';
  /** The first whose pattern matches the environment's name holds all of its views. */
  readonly catalogs: readonly { readonly pattern: RegExp; readonly catalog: string; readonly place: Place }[];
  /** Only in a rehearsal: it goes before the schema of every view and table. */
  readonly schemaPrefix?: string;
}

export const DEFAULT_VIEW_NAMING: ViewNaming = { suffixTarget: 'schema', catalogs: [] };

export function readViewNaming(config: Yaml): ViewNaming {
  const [target, mapped] = [config.at('environment_suffix_target'), config.at('environment_catalog_mapping')];
  const suffixTarget = target.value == null ? 'schema' : target.parse(word(['schema', 'table', 'catalog']));
  if (mapped.value != null) mapped.parse(mapping);
  const catalogs = mapped.entries().map(([pattern, item]) => ({
    pattern: fromStart(pattern, item.place),
    catalog: catalogName(item.text(), item.place),
    place: item.place,
  }));
  if (suffixTarget === 'catalog' && catalogs.length > 0) {
    throw new UserError('environment_catalog_mapping cannot go with environment_suffix_target: catalog.', {
      code: 'config',
      place: mapped.place,
      fix: 'Keep one of the two.',
    });
  }
  return { suffixTarget, catalogs };
}

/** As Python's `re.match` does. The flag u refuses an escape that only Python knows, which would otherwise be misread. */
function fromStart(pattern: string, place: Place): RegExp {
  try {
    return new RegExp(`^(?:${pattern})`, 'u');
  } catch {
    throw new UserError(`ldk cannot read '${pattern}' as a regular expression.`, {
      code: 'config',
      place,
      fix: "Write one such as '^prod$' or '^dev.*'.",
    });
  }
}
