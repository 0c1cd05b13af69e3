import { UserError } from '../core/errors.ts';
import type { Config } from '../project/config/config.ts';

/** The name becomes part of schema names, so it keeps to what needs no quotes. */
export function environmentFrom(typed: string | undefined, config: Config): string {
  const name = (typed ?? config.defaultEnvironment).toLowerCase().replaceAll('-', '_');
  if (/^[a-z0-9_]{1,40}$/.test(name)) return name;
  throw new UserError(`'${name}' cannot be the name of an environment.`, {
    code: 'usage',
    fix: 'Use up to 40 letters, digits and underscores.',
    exitCode: 2,
  });
}
