import { UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import type { Yaml } from '../../project/yaml/file.ts';
import { anyValue, section, word } from '../../project/yaml/schema.ts';
import { MEASURE_KINDS } from '../layer.ts';
import type { MeasureDraft } from './draft.ts';
import { isAbsent, isPublic, itemsOf, mention, metaKeys, metaOf } from './fields.ts';
import { readWindow } from './window.ts';

/** The current spelling, and two older ones. */
export const BEHAVIOR_KEYS = ['behavior', 'behaviour', 'semantic_config'] as const;

const measureSchema = section({
  type: word(MEASURE_KINDS),
  public: isPublic,
  ...metaKeys,
  ...anyValue('name', 'expression', 'filters', 'rolling_window', ...BEHAVIOR_KEYS),
});

export function readMeasure(name: string, yaml: Yaml): MeasureDraft {
  const parsed = yaml.parse(measureSchema);
  const behavior = behaviorOf(yaml);
  const written = isAbsent(yaml.at('expression')) ? undefined : yaml.at('expression').sql();
  const expression = written ?? (parsed.type === 'number' && behavior ? ratio(behavior) : undefined);
  const countsRows = parsed.type === 'count' && (expression?.text.trim() ?? '*') === '*';
  if (!expression && !countsRows) {
    throw new UserError(`The measure ${name} has no expression.`, {
      code: 'semantic-model',
      place: yaml.place,
      fix: 'Add one, such as `expression: "{model.column}"`.',
    });
  }
  return {
    name,
    meta: metaOf(parsed, behavior?.value),
    place: yaml.place,
    public: parsed.public,
    kind: parsed.type,
    expression: countsRows ? undefined : expression,
    filters: itemsOf(yaml.at('filters')).map((item) => item.sql()),
    window: isAbsent(yaml.at('rolling_window')) ? undefined : readWindow(yaml.at('rolling_window')),
  };
}

export function behaviorOf(yaml: Yaml): Yaml | undefined {
  return BEHAVIOR_KEYS.map((key) => yaml.at(key)).find((each) => !isAbsent(each));
}

/** In doubles, since Trino drops the fraction of a whole-number quotient and rounds a decimal one. */
function ratio(behavior: Yaml): SqlTemplate | undefined {
  if (String(behavior.at('type').value).toLowerCase() !== 'ratio') return undefined;
  const [numerator, denominator] = ['numerator', 'denominator'].map((key) =>
    mention(behavior.at(key)).name.replace(/^\{(.*)\}$/, '$1'),
  );
  return { text: `CAST({${numerator}} AS double) / nullif({${denominator}}, 0)`, place: behavior.place };
}
