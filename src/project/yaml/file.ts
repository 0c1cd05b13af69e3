import type * as z from 'zod';
import { type Place, UserError } from '../../core/errors.ts';
import type { SqlTemplate } from '../../core/sql/fragment.ts';
import { didYouMean } from '../../core/words.ts';
import type { Environment } from '../config/environment.ts';
import { readTextFile } from '../files/text-file.ts';
import { mapping, snakeCase, text } from './schema.ts';
import { type MarkedYaml, markEnvVars, markJinja, type Substitution, type TextPart } from './template.ts';
import { parseYamlTree, type YamlNode } from './tree.ts';

type YamlPath = readonly PropertyKey[];

/** A YAML file, or one value in it. */
export interface Yaml {
  /**
   * Plain data, undefined where the file has nothing. Dates and `007` stay text, and a number that a
   * double would round is a `LosslessNumber`. An unset variable is a symbol, which only `z.unknown()` accepts.
   */
  readonly value: unknown;
  /** Its own, or that of the nearest thing around it that exists. */
  readonly place: Required<Place>;
  /** The keys that lead to it from the top of the file. */
  readonly path: readonly string[];
  /** A scalar's text as written, cut at each `env_var`. */
  readonly parts: readonly TextPart[];
  /** A snake_case step also finds its camelCase spelling. */
  at(...path: YamlPath): Yaml;
  /** A mapping's keys, or a list's indexes, with their values. */
  entries(): [string, Yaml][];
  /** Throws a UserError at the first fault. It never quotes a value. */
  parse<Schema extends z.ZodType>(schema: Schema): z.output<Schema>;
  /** A scalar exactly as it was written, so that 1.10 is not the number 1.1. Throws for anything else. */
  text(): string;
  /** A scalar as SQL that knows its place. */
  sql(): SqlTemplate;
}

interface YamlOptions {
  /** With one, `{{ env_var('NAME', 'default') }}` is resolved. */
  readonly environment?: Environment;
  /** Whether all other Jinja runs too. */
  readonly jinja?: boolean;
}

/** `file` is relative to `root`. An empty file has the value null. */
export async function readYamlFile(root: string, file: string, options: YamlOptions = {}): Promise<Yaml> {
  const { environment, jinja } = options;
  const source = readTextFile(root, file);
  if (!environment) return parseYaml(source, file);
  const marked = markEnvVars(source, environment);
  return parseMarkedYaml(jinja ? await markJinja(marked, file, environment) : marked, file);
}

export function parseYaml(source: string, file: string): Yaml {
  return parseMarkedYaml({ text: source, substitutions: [] }, file);
}

export function parseMarkedYaml(marked: MarkedYaml, file: string): Yaml {
  const tree = parseYamlTree(marked, file);
  return view(tree, tree.place, []);
}

/** The items of a list, in which one item needs no brackets. */
export function listedItems(yaml: Yaml): Yaml[] {
  return Array.isArray(yaml.value) ? yaml.entries().map(([, item]) => item) : [yaml];
}

/** A mapping of names to scalars, each as it was written. Empty where the file has nothing. */
export function textsByKey(yaml: Yaml): Record<string, string> {
  if (yaml.value != null) yaml.parse(mapping);
  return Object.fromEntries(yaml.entries().map(([key, item]) => [key, item.text()]));
}

/** Whether any of it came from the environment, and so may be a secret. */
export function isFromEnvironment(yaml: Yaml): boolean {
  return environmentValues(yaml).length > 0;
}

/** What it took from the environment, at any depth. */
export function environmentValues(yaml: Yaml): Substitution[] {
  return [
    ...yaml.parts.filter((part): part is Substitution => typeof part !== 'string' && part.fromEnvironment),
    ...yaml.entries().flatMap(([, child]) => environmentValues(child)),
  ];
}

/** The error for the first unset variable anywhere in it. */
export function unsetVariable(yaml: Yaml): UserError | undefined {
  if (typeof yaml.value === 'symbol') {
    return new UserError(`The environment variable ${yaml.value.description} is not set.`, {
      code: 'variable-unset',
      place: yaml.place,
      fix: "Set it, add it to the project's .env file, or give env_var a default as its second argument.",
    });
  }
  return yaml
    .entries()
    .map(([, child]) => unsetVariable(child))
    .find(Boolean);
}

function view(node: YamlNode | undefined, around: Required<Place>, path: readonly string[]): Yaml {
  const place = node?.place ?? around;
  const yaml: Yaml = {
    value: node?.value,
    place,
    path,
    parts: node?.parts ?? [],
    at(step, ...rest) {
      if (step === undefined) return yaml;
      return view(child(node, String(step)), place, [...path, String(step)]).at(...rest);
    },
    entries: () => [...(node?.children ?? [])].map(([key, item]) => [key, view(item, place, [...path, key])]),
    parse(schema) {
      const result = schema.safeParse(yaml.value, { error: describeIssue });
      if (result.success) return result.data;
      throw toUserError(result.error.issues, yaml, path);
    },
    text() {
      yaml.parse(text);
      return yaml.parts.map((part) => (typeof part === 'string' ? part : part.value)).join('');
    },
    sql() {
      if (!node?.textPlace || node.value === null) {
        throw new UserError(`${label(path)} must be SQL text.`, {
          code: 'yaml-value',
          place,
          fix: 'Write the SQL as one string.',
        });
      }
      if (typeof node.value === 'symbol') throw unsetVariable(yaml);
      return { text: String(node.value), place: node.textPlace };
    },
  };
  return yaml;
}

function child(node: YamlNode | undefined, key: string): YamlNode | undefined {
  const children = node?.children;
  return children?.get(key) ?? [...(children ?? [])].find(([written]) => snakeCase(written) === key)?.[1];
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping of keys to values',
  record: 'a mapping of keys to values',
};

/** What follows the key's name in the message. For an unknown key, the fix. */
function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case 'unrecognized_keys': {
      const known = Object.keys((issue.inst as z.ZodObject).shape);
      const suggestion = didYouMean(snakeCase(issue.keys[0] ?? ''), known);
      return suggestion
        ? `${suggestion}Correct or remove it.`
        : `Remove it, or use one of: ${known.join(', ')}.`;
    }
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case 'invalid_value':
      return `must be ${issue.values.length > 1 ? 'one of ' : ''}${issue.values.join(', ')}`;
    case 'too_small':
      return issue.origin === 'number' ? `must be at least ${issue.minimum}` : 'is too short';
    case 'too_big':
      return issue.origin === 'number' ? `must be at most ${issue.maximum}` : 'is too long';
    case 'invalid_key':
      return issue.issues[0]?.message;
    default:
      return 'is not in a form that ldk knows';
  }
}

function toUserError(issues: readonly z.core.$ZodIssue[], yaml: Yaml, base: readonly string[]): UserError {
  // A misspelt key also shows as a missing one, and the spelling is the cause.
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  const at = yaml.at(...issue.path);
  const path = [...base, ...issue.path.map(String)];
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    return new UserError(`Unknown key ${label([...path, key])}.`, {
      code: 'yaml-value',
      place: at.at(key).place,
      fix: issue.message,
    });
  }
  if (typeof at.value === 'symbol') return unsetVariable(at) as UserError;
  const holder = yaml.at(...issue.path.slice(0, -1)).value;
  if (at.value === undefined && issue.code !== 'custom' && typeof (holder ?? {}) === 'object') {
    return new UserError(`${label(path)} is missing.`, {
      code: 'yaml-value',
      place: at.place,
      fix: `Add ${path.at(-1)}.`,
    });
  }
  const variable = at.parts.find((part) => typeof part !== 'string' && part.fromEnvironment);
  return new UserError(`${label(path)} ${issue.message}.`, {
    code: 'yaml-value',
    place: at.place,
    fix:
      typeof variable === 'object'
        ? `Correct the environment variable ${variable.variable}.`
        : 'Correct the value.',
  });
}

function label(path: readonly string[]): string {
  return path.join('.') || 'The file';
}
