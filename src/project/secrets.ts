import { UserError } from '../errors.ts';
import type { Config } from './config.ts';
import { environmentValues, type Yaml } from './yaml-file.ts';

export type Mask = (text: string) => string;

export interface WrittenForm {
  readonly variable: string;
  readonly text: string;
}

/** A shorter value is masked only as a whole word, or it would riddle the text. */
const DISTINCTIVE_LENGTH = 6;

/** Writes `${NAME}` in place of each value that these settings took from the environment. */
export function maskFor(settings: readonly Yaml[]): Mask {
  const variables = new Map(
    writtenForms(settings).map(({ text, variable }) => [text.toLowerCase(), variable]),
  );
  if (variables.size === 0) return (text) => text;
  const forms = [...variables.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map(toPattern).join('|'), 'gi');
  return (text) => text.replace(pattern, (found) => `\${${variables.get(found.toLowerCase()) ?? '…'}}`);
}

/** Each value that these settings took from the environment and that could be a secret, bare and as SQL quotes it. */
export function writtenForms(settings: readonly Yaml[]): WrittenForm[] {
  return settings.flatMap(environmentValues).flatMap(({ variable, value = '' }) => {
    const text = value.trim();
    if (/^(true|false|\d{0,3})$/i.test(text)) return [];
    return [text, text.replaceAll("'", "''"), text.replaceAll('"', '""')].map((form) => ({
      variable,
      text: form,
    }));
  });
}

/** For text that may quote the project's SQL. */
export function sqlMask(config: Config): Mask {
  return maskFor(sqlSettings(config));
}

/** The settings that can end up in the project's SQL. */
export function sqlSettings({ variables, yaml, gatewayYaml }: Config): Yaml[] {
  return [
    ...variables.values(),
    ...['model_defaults', 'before_all', 'after_all'].map((key) => yaml.at(key)),
    gatewayYaml.at('model_defaults'),
  ];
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

function toPattern(value: string): string {
  const escaped = escapeRegExp(value);
  return value.length < DISTINCTIVE_LENGTH ? `(?<![a-z0-9])${escaped}(?![a-z0-9])` : escaped;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
