import { z } from 'zod';
import { type Place, UserError } from '../errors.ts';
import { variableReference } from '../stack/properties.ts';
import type { Catalog } from '../stack/stack.ts';
import type { Yaml } from './yaml-file.ts';
import { flag, section, text } from './yaml-schema.ts';

/** A catalog, and where the user asked for it. */
export interface CatalogSetting {
  readonly catalog: Catalog;
  readonly place: Place;
  readonly propertyPlaces: Readonly<Record<string, Place>>;
}

const typedSchema = section({ type: z.enum(['iceberg', 'tpch'], { error: describeWrongType }) });
const rawSchema = section({ properties: z.record(z.string(), z.unknown()), writable: flag.default(false) });
const connectorName = z
  .string()
  .regex(/^[a-z][a-z\d_-]*$/, 'must be a name such as postgresql, with no spaces');

/** The `catalogs:` of ldk.yaml. */
export function readCatalogSettings(catalogs: Yaml): CatalogSetting[] {
  const settings = new Map<string, CatalogSetting>();
  for (const [written, yaml] of catalogs.entries()) {
    const name = catalogName(written, yaml.place);
    if (settings.has(name)) {
      throw new UserError(`The catalog ${name} is defined twice: Trino ignores letter case in names.`, {
        place: yaml.place,
        fix: 'Rename or remove one.',
      });
    }
    const places = yaml
      .at('properties')
      .entries()
      .map(([key, { place }]) => [key, place]);
    settings.set(name, {
      catalog: readCatalog(name, yaml),
      place: yaml.place,
      propertyPlaces: Object.fromEntries(places),
    });
  }
  return [...settings.values()];
}

/** The name also becomes a file's, a folder's, and part of a pattern in the access rules. */
export function catalogName(written: string, place: Place): string {
  const name = written.toLowerCase();
  if (/^[a-z\d_][a-z\d_-]{0,127}$/.test(name) && name !== 'system') return name;
  throw new UserError(`"${written}" cannot be the name of a catalog.`, {
    place,
    fix: 'Use up to 128 letters, digits, underscores and dashes. Trino keeps the name system for itself.',
  });
}

function readCatalog(name: string, yaml: Yaml): Catalog {
  if (yaml.at('properties').value === undefined) return { kind: yaml.parse(typedSchema).type, name };
  const { writable } = yaml.parse(rawSchema);
  const entries = yaml
    .at('properties')
    .entries()
    .map(([key, value]) => [key, propertyValue(key, value)]);
  const connector = yaml.at('properties', 'connector.name').parse(connectorName);
  return {
    kind: 'properties',
    name,
    writable,
    properties: { ...Object.fromEntries(entries), 'connector.name': connector },
  };
}

/** Whatever comes from the environment stays there: Trino is told only the variable's name. */
function propertyValue(key: string, yaml: Yaml): string {
  if (!/^[!-~]+$/.test(key)) {
    throw new UserError(`The property name "${key}" holds a space or a special character.`, {
      place: yaml.place,
      fix: 'Write each property as `name: value`.',
    });
  }
  if (typeof yaml.value !== 'symbol') yaml.parse(text);
  const value = yaml.parts
    .map((part) => {
      if (typeof part === 'string') return part;
      return part.fromEnvironment || part.value === undefined ? variableReference(part.variable) : part.value;
    })
    .join('');
  if (!/\{\{.*\}\}/.test(value)) return value;
  throw new UserError(`${key} holds a template that ldk.yaml does not support.`, {
    place: yaml.place,
    fix: "Use {{ env_var('NAME') }} or {{ env_var('NAME', 'default') }}, with no filter.",
  });
}

function describeWrongType(): string {
  return 'must be iceberg or tpch; give any other catalog as `properties:`';
}
