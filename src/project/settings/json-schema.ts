import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { REMOTE_KEYS } from '../catalogs/catalog-type.ts';
import { CATALOG_TYPES } from '../catalogs/catalog-types.ts';
import { section } from '../yaml/schema.ts';
import { settingsSchema } from './settings.ts';

/** Relative to a project. The starter's ldk.yaml points editors at it. */
export const SCHEMA_FILE = '.ldk/ldk.schema.json';

type JsonSchema = z.core.JSONSchema.BaseSchema;

/** Any single value may be written as this instead. */
const TEMPLATE: JsonSchema = { type: 'string', pattern: '\\{\\{.*\\}\\}' };

/** What an editor and the generated reference say of a key, by its path. */
const HINTS: Readonly<Record<string, string>> = {
  engine: 'What builds the models. The default is ldk.',
  runtime: 'Where the nodes run. The default, auto, takes Docker when an engine answers.',
  'trino.version': 'The release of Trino. The default is 476.',
  'trino.image':
    'An image to run in place of the official one. Its tag, or else its files, give the release.',
  'trino.etc_dir': 'Where an image of another layout keeps its configuration. It then runs its own command.',
  'trino.home': 'An unpacked release, for the native runtime.',
  'trino.port': "The coordinator's port on 127.0.0.1. The default is 18080, or the next free one.",
  'trino.workers':
    "With 0, the coordinator does the work. The default is the deploy manifest's number, or 2.",
  'trino.memory': 'For each node, such as 2Gi, and at least 768Mi. By default it is fitted to the machine.',
  'trino.jit': 'quick, the default, has Java optimise only the code that handles rows; full, all code.',
  catalogs: 'By name. The catalog of the models, each depot and each one under fixtures/ needs no entry.',
  fixtures: 'By `catalog.schema.table`: the options with which that fixture is read, such as `date_order`.',
  'pull.hash': 'The columns that every `ldk pull` hashes, as `[table.]column`.',
  'pull.blank': 'Those that it makes NULL.',
  manifest: 'With false, `ldk up` takes nothing from the deploy manifest.',
  'check.skip': 'The rules that `ldk check` leaves out.',
};

export function writeSettingsSchema(path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify(settingsJsonSchema(), undefined, 2)}\n`);
}

/** The JSON Schema of ldk.yaml, for editors. */
export function settingsJsonSchema(): JsonSchema {
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'ldk.yaml',
    ...asWritten(fromZod(settingsSchema), []),
  };
}

function catalogSchema(): JsonSchema {
  const named = Object.entries(CATALOG_TYPES);
  const types = [...named, ...named.flatMap(([, type]) => (type.alias ? [[type.alias, type] as const] : []))];
  const keysIf = (condition: JsonSchema, keys: z.ZodRawShape = {}): JsonSchema => ({
    if: condition,
    // biome-ignore lint/suspicious/noThenProperty: JSON Schema's own keyword
    then: asWritten(fromZod(section(keys)), ['catalogs', '*']),
  });
  return {
    type: 'object',
    properties: { type: { anyOf: [{ enum: types.map(([name]) => name) }, TEMPLATE] } },
    allOf: [
      keysIf({ not: { required: ['type'] } }, { ...REMOTE_KEYS, file: z.string().optional() }),
      // An entry may turn out local or remote, so it is offered the keys of both.
      ...types.map(([name, { local, remote }]) =>
        keysIf(
          { required: ['type'], properties: { type: { const: name } } },
          { ...remote?.keys, ...local?.keys },
        ),
      ),
    ],
  };
}

function fromZod(schema: z.ZodType): JsonSchema {
  const { $schema: _draft, ...converted } = z.toJSONSchema(schema, {
    target: 'draft-7',
    io: 'input',
    // A number's range is checked in a second step, which the input side does not show.
    override({ zodSchema, jsonSchema }) {
      if (!(zodSchema instanceof z.ZodPipe && zodSchema.out instanceof z.ZodNumber)) return;
      const { minimum = 0, maximum } = z.toJSONSchema(zodSchema.out);
      Object.assign(jsonSchema, { minimum, maximum });
    },
  });
  return converted;
}

/** Zod describes a value once ldk has tidied it, and an editor sees it as it was written. */
function asWritten(schema: JsonSchema, path: readonly string[]): JsonSchema {
  const description = HINTS[path.join('.')];
  if (path.join('.') === 'catalogs') {
    return {
      description,
      type: ['object', 'null'],
      additionalProperties: catalogSchema(),
    };
  }
  if (schema.type === 'object') {
    const properties = Object.entries(schema.properties ?? {}).map(([key, child]) => [
      key,
      asWritten(child as JsonSchema, [...path, key]),
    ]);
    // A key with no value counts as absent.
    return {
      ...schema,
      description,
      type: ['object', 'null'],
      properties: Object.fromEntries(properties),
    };
  }
  if (!schema.type) return { ...schema, description };
  const oneItem = schema.type === 'array' ? [schema.items as JsonSchema] : [];
  return { description, anyOf: [schema, ...oneItem, TEMPLATE] };
}
