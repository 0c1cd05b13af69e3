import { UserError } from '../core/errors.ts';
import { type Mask, maskSecrets, mayBeSecret } from '../core/mask.ts';
import type { Config } from './config/config.ts';
import { listFiles } from './files/list.ts';
import { secretMask } from './python/faults.ts';
import { environmentValues, type Yaml } from './yaml/file.ts';

export interface WrittenForm {
  readonly variable: string;
  readonly text: string;
}

/** Writes `${NAME}` in place of each value that these settings took from the environment. */
export function maskFor(settings: readonly Yaml[]): Mask {
  return maskSecrets(
    writtenForms(settings).map(({ text, variable }) => ({ text, standIn: `\${${variable}}` })),
  );
}

/** Each value that these settings took from the environment and that could be a secret, bare and as SQL quotes it. */
export function writtenForms(settings: readonly Yaml[]): WrittenForm[] {
  return settings.flatMap(environmentValues).flatMap(({ variable, value = '' }) => {
    const text = value.trim();
    if (!mayBeSecret(variable, text)) return [];
    return [text, text.replaceAll("'", "''"), text.replaceAll('"', '""')].map((form) => ({
      variable,
      text: form,
    }));
  });
}

/** For text that may quote the project's SQL. */
export function sqlMask(config: Config): Mask {
  return withPythonSecrets(maskFor(sqlSettings(config)), config);
}

/** Whether JSON data that was worked out from the project's SQL may be written to a cache. */
export function holdsNoSecret(config: Config): (value: unknown) => boolean {
  const mask = sqlMask(config);
  const isClear = (value: unknown): boolean =>
    typeof value === 'string' ? mask(value) === value : Object.values(value ?? {}).every(isClear);
  return isClear;
}

/** A Python macro can write any variable of the environment into SQL. */
export function withPythonSecrets(mask: Mask, config: Config): Mask {
  if (listFiles(config, 'macros', ['.py']).length === 0) return mask;
  const ofEnvironment = secretMask(config.root);
  return (text) => ofEnvironment(mask(text));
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
  const { place, exitCode, stops } = error;
  return new UserError(mask(error.message), {
    code: error.code,
    place,
    exitCode,
    stops,
    fix: error.fix,
    details: error.details.map(mask),
  });
}
