import { type Place, UserError } from '../../errors.ts';
import type { Yaml } from '../../project/yaml-file.ts';
import { isMapping, mapping, snakeCase } from '../../project/yaml-schema.ts';
import { didYouMean } from '../../words.ts';
import { NotSupported } from './rule.ts';

/** What is written under a rule, by key in its usual spelling: lower case, with spaces. */
export type Settings = ReadonlyMap<string, Yaml>;

/** Those that every rule takes. */
const COMMON = [
  ...['name', 'dimension', 'description', 'tags', 'terms', 'owner', 'identity', 'attributes'],
  ...['filter', 'severity', 'warn only', 'warn', 'fail', 'samples limit'],
];

/** The older format keeps some under `attributes`, beside labels of the user's own. */
export function readSettings(yaml: Yaml): Settings {
  yaml.parse(mapping.nullish());
  const attributes = isMapping(yaml.at('attributes').value) ? entriesOf(yaml.at('attributes')) : [];
  return new Map([...attributes.filter(([key]) => COMMON.includes(key)), ...entriesOf(yaml)]);
}

/** A setting that was ignored could turn a failure into a pass, so the rule is refused or skipped instead. */
export function allowOnly(settings: Settings, particular: readonly string[]): void {
  const known = [...COMMON, ...particular];
  for (const [key, { place }] of settings) {
    if (known.includes(key)) continue;
    const suggestion = didYouMean(key, known);
    if (!suggestion) throw new NotSupported(`the setting "${key}" on this rule`);
    throw new UserError(`This rule has no setting "${key}".`, {
      fix: `${suggestion}Correct or remove it.`,
      place,
    });
  }
}

export function required(settings: Settings, key: string, place: Place): Yaml {
  const setting = settings.get(key);
  if (setting) return setting;
  throw new UserError(`This rule has no "${key}".`, { fix: `Add "${key}" under it.`, place });
}

function entriesOf(yaml: Yaml): [string, Yaml][] {
  return yaml
    .entries()
    .filter(([, { value }]) => value !== null)
    .map(([key, value]) => [
      snakeCase(key)
        .toLowerCase()
        .replace(/[_\s]+/g, ' '),
      value,
    ]);
}
