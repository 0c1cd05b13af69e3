import { UserError, unsupported } from '../../../core/errors.ts';
import { quoteString } from '../../../core/sql/quote.ts';
import type { Model, PartitionField } from '../model.ts';
import { optional, type Properties } from './properties.ts';
import {
  asAssignments,
  asCall,
  asColumnName,
  asCount,
  asList,
  asTemplate,
  asText,
  badValue,
  expanded,
  isNothing,
  type Value,
} from './value.ts';

const TIME_TRANSFORMS = ['year', 'month', 'day', 'hour'] as const;

/** `layers` are the defaults, then the model's own properties. Maps merge key by key, and NULL removes a key. */
export function readTableSettings(
  layers: readonly Properties[],
): Pick<Model, 'physicalProperties' | 'sessionProperties'> {
  const physical = new Map(layers.flatMap((layer) => [...physicalSettings(layer)]));
  const session = new Map(layers.flatMap((layer) => [...settingsIn(layer, 'session_properties')]));
  const authorization = session.get('authorization');
  if (authorization && !isNothing(authorization))
    throw unsupported('session authorization', authorization.place);
  return {
    physicalProperties: printed(physical, (value) =>
      value.key === 'storage_format'
        ? quoteString(asText(value).toUpperCase())
        : asTemplate(expanded(value)).text,
    ),
    sessionProperties: printed(session, asText),
  };
}

export function asPartitionFields(value: Value): PartitionField[] {
  return asList(expanded(value)).map(asPartitionField);
}

function physicalSettings(layer: Properties): Map<string, Value> {
  const settings = settingsIn(layer, 'physical_properties');
  const [format, other] = [layer.get('storage_format'), settings.get('format')];
  if (format && other && asText(format).toUpperCase() !== asText(other).toUpperCase()) {
    throw new UserError('storage_format and the physical property format differ.', {
      code: 'model',
      place: format.place,
      fix: 'Keep one of the two.',
    });
  }
  return format ? settings.set('format', format) : settings;
}

function settingsIn(layer: Properties, property: string): Map<string, Value> {
  const settings = optional(layer, property, asAssignments) ?? new Map<string, Value>();
  for (const [key, { place }] of settings) {
    if (/^[a-z_][\w.]*$/.test(key)) continue;
    throw new UserError(`${key} is not the name of a Trino property.`, {
      code: 'model',
      place,
      fix: 'Use letters, digits and _, such as format_version.',
    });
  }
  return settings;
}

function printed(
  settings: ReadonlyMap<string, Value>,
  print: (value: Value) => string,
): Record<string, string> {
  return Object.fromEntries(
    [...settings].filter(([, value]) => !isNothing(value)).map(([key, value]) => [key, print(value)]),
  );
}

function asPartitionField(item: Value): PartitionField {
  if (item.tokens.length === 1) return { column: asColumnName(item), transform: 'identity' };
  const { name, rest } = asCall(item);
  const [first, second, extra] = asList(rest);
  if (first && !second) {
    const transform = TIME_TRANSFORMS.find((unit) => unit === name || `${unit}s` === name);
    if (transform) return { column: asColumnName(first), transform };
  } else if (first && second && !extra) {
    if (name === 'bucket' || name === 'truncate') {
      // Spark writes the number first.
      const [column, size] = first.tokens[0]?.kind === 'number' ? [second, first] : [first, second];
      return { column: asColumnName(column), transform: name, size: asCount(size, 1) };
    }
    const transform =
      name === 'date_trunc' && TIME_TRANSFORMS.find((unit) => unit === asText(first).toLowerCase());
    if (transform) return { column: asColumnName(second), transform };
  }
  throw badValue(
    item,
    'a list of columns or Iceberg transforms',
    'Use a column, year(c), month(c), day(c), hour(c), bucket(c, n) or truncate(c, n).',
  );
}
