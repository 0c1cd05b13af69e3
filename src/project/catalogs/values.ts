import * as z from 'zod';
import { type Place, UserError } from '../../core/errors.ts';
import { expandHome } from '../files/home.ts';
import { readTextFile } from '../files/text-file.ts';
import type { Yaml } from '../yaml/file.ts';
import { text } from '../yaml/schema.ts';
import { variableReference } from './properties.ts';

/** A value for a catalog file, and where the user wrote it. */
interface Written {
  readonly value: string;
  readonly place: Place;
}

/** By key. One that is undefined is left out of the file. */
export type WrittenProperties = Readonly<Record<string, Written | undefined>>;

export const connectorName = z
  .string()
  .regex(/^[a-z][a-z\d_-]*$/, 'must be a name such as postgresql, with no spaces');

export const imageName = z.string().regex(/^\w[\w./:@-]*$/, 'must name an image, such as trinodb/trino:476');

/** Whatever comes from the environment stays there: Trino is told only the variable's name. */
export function required(yaml: Yaml, shape: z.ZodType<unknown, string> = z.string()): Written {
  if (typeof yaml.value !== 'symbol') yaml.parse(text.pipe(shape));
  const value = yaml.parts
    .map((part) => {
      if (typeof part === 'string') return part;
      return part.fromEnvironment || part.value === undefined ? variableReference(part.variable) : part.value;
    })
    .join('');
  if (!/\{\{.*\}\}/.test(value)) return { value, place: yaml.place };
  throw new UserError('This value holds a template that ldk.yaml does not support.', {
    code: 'catalog-settings',
    place: yaml.place,
    fix: "Use {{ env_var('NAME') }} or {{ env_var('NAME', 'default') }}, with no filter.",
  });
}

export function optional(yaml: Yaml, shape?: z.ZodType<unknown, string>): Written | undefined {
  return yaml.value == null ? undefined : required(yaml, shape);
}

/** A value that ldk chooses because of what is written at `yaml`. */
export function implied(yaml: Yaml, value: string): Written {
  return { value, place: yaml.place };
}

/** The `properties:` of an entry. */
export function rawProperties(yaml: Yaml): WrittenProperties {
  const entries = yaml.entries().map(([key, value]) => {
    // ldk itself reads this one, to choose the plugin and the read-only setting.
    if (key === 'connector.name') return [key, implied(value, value.parse(connectorName))];
    if (/^[!-~]+$/.test(key)) return [key, required(value)];
    throw new UserError(`The property name "${key}" holds a space or a special character.`, {
      code: 'catalog-settings',
      place: value.place,
      fix: 'Write each property as `name: value`.',
    });
  });
  return Object.fromEntries(entries);
}

export function pathAt(yaml: Yaml): string {
  return expandHome(yaml.parse(z.string().min(1)));
}

/** A key file is read here and passed on as a value, so that no container needs to mount it. */
export type KeyReader = (yaml: Yaml, encode: (key: string) => string) => Written | undefined;

export function readKey(root: string, yaml: Yaml, encode: (key: string) => string): Written {
  return implied(yaml, encode(readTextFile(root, pathAt(yaml), yaml.place)));
}

export function base64(key: string): string {
  return Buffer.from(key).toString('base64');
}
