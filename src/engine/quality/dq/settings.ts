import { type Place, UserError } from '../../../core/errors.ts';
import { didYouMean } from '../../../core/words.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { isMapping, mapping, snakeCase } from '../../../project/yaml/schema.ts';
import { nearestOf, notSupported } from './rule.ts';

/** What is written under a rule, by key in its usual spelling: lower case, with spaces. */
export type Settings = ReadonlyMap<string, Yaml>;

/** They change no verdict, so they may be left empty. */
const LABELS = ['name', 'dimension', 'description', 'tags', 'terms', 'owner', 'identity', 'attributes'];
/** Those that every rule takes. */
const COMMON = [...LABELS, 'filter', 'severity', 'warn only', 'warn', 'fail', 'samples limit'];

/** The older format keeps some under `attributes`, beside labels of the user's own. */
export function readSettings(yaml: Yaml): Settings {
  yaml.parse(mapping.nullish());
  const attributes = isMapping(yaml.at('attributes').value) ? entriesOf(yaml.at('attributes')) : [];
  const written = [...attributes.filter(([key]) => COMMON.includes(key)), ...entriesOf(yaml)];
  for (const [key, { value, place }] of written) {
    if (value !== null || LABELS.includes(key)) continue;
    throw new UserError(`The setting "${key}" has no value.`, {
      code: 'dq-rule',
      fix: 'Give it one, or remove it.',
      place,
    });
  }
  return new Map(written.filter(([, { value }]) => value !== null));
}

/** A setting that was ignored could turn a failure into a pass, so the rule is refused instead. */
export function allowOnly(settings: Settings, particular: readonly string[]): void {
  const known = [...COMMON, ...particular];
  for (const [key, { place }] of settings) {
    if (known.includes(key)) continue;
    const suggestion = didYouMean(key, known);
    if (!suggestion) throw notSupported(`the setting "${key}" on this rule`, place, nearestOf(key, known));
    throw new UserError(`This rule has no setting "${key}".`, {
      code: 'dq-rule',
      fix: `${suggestion}Correct or remove it.`,
      place,
    });
  }
}

export function required(settings: Settings, key: string, place: Place): Yaml {
  const setting = settings.get(key);
  if (setting) return setting;
  throw new UserError(`This rule has no "${key}".`, {
    code: 'dq-rule',
    fix: `Add "${key}" under it.`,
    place,
  });
}

function entriesOf(yaml: Yaml): [string, Yaml][] {
  return yaml.entries().map(([key, value]) => [
    snakeCase(key)
      .toLowerCase()
      .replace(/[_\s]+/g, ' '),
    value,
  ]);
}
