import { UserError } from '../errors.ts';
import type { Config } from './config.ts';
import type { Yaml } from './yaml-file.ts';
import type { Substitution } from './yaml-template.ts';

export type Mask = (text: string) => string;

/** A shorter value is masked only as a whole word, or it would riddle the text. */
const DISTINCTIVE_LENGTH = 6;

/** Writes `${NAME}` in place of each value that these settings took from the environment. */
export function maskFor(settings: readonly Yaml[]): Mask {
  const variables = new Map<string, string>();
  for (const { variable, value = '' } of settings.flatMap(fromEnvironment)) {
    if (/^(true|false|\d{0,3})$/i.test(value.trim())) continue;
    for (const form of [value, value.replaceAll("'", "''"), value.replaceAll('"', '""')]) {
      variables.set(form.trim().toLowerCase(), variable);
    }
  }
  if (variables.size === 0) return (text) => text;
  const forms = [...variables.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map(toPattern).join('|'), 'gi');
  return (text) => text.replace(pattern, (found) => `\${${variables.get(found.toLowerCase()) ?? '…'}}`);
}

/** For text that may quote the project's SQL: the settings that can end up in it. */
export function sqlMask({ variables, yaml, gatewayYaml }: Config): Mask {
  return maskFor([
    ...variables.values(),
    ...['model_defaults', 'before_all', 'after_all'].map((key) => yaml.at(key)),
    gatewayYaml.at('model_defaults'),
  ]);
}

export function maskError(error: UserError, mask: Mask): UserError {
  const { place, exitCode } = error;
  return new UserError(mask(error.message), {
    place,
    exitCode,
    fix: error.fix,
    details: error.details.map(mask),
  });
}

function fromEnvironment(yaml: Yaml): Substitution[] {
  return [
    ...yaml.parts.filter((part): part is Substitution => typeof part !== 'string' && part.fromEnvironment),
    ...yaml.entries().flatMap(([, child]) => fromEnvironment(child)),
  ];
}

function toPattern(value: string): string {
  const escaped = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return value.length < DISTINCTIVE_LENGTH ? `(?<![a-z0-9])${escaped}(?![a-z0-9])` : escaped;
}
