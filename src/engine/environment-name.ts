import { misuse } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';
import type { Config } from '../project/config/config.ts';

/**
 * The name becomes part of schema names, so it keeps to what needs no quotes.
 * `progress` is told when the answer comes from `ldk use`.
 */
export function environmentFrom(typed: string | undefined, config: Config, progress?: Progress): string {
  const name = (typed ?? config.defaultEnvironment).toLowerCase().replaceAll('-', '_');
  if (!/^[a-z0-9_]{1,40}$/.test(name))
    throw misuse(
      `'${name}' cannot be the name of an environment.`,
      'Use up to 40 letters, digits and underscores.',
    );
  const { currentEnvironment: current, remote, gateway } = config;
  if (typed !== undefined || current === undefined) return name;
  // Either guess could write where the user does not expect it.
  if (remote) {
    throw misuse(
      `\`ldk use ${current}\` holds for the local cluster only, and no environment is named for the gateway ${gateway}.`,
      `Name one in the command, such as ${current} or ${name}.`,
    );
  }
  progress?.note(usingText(name));
  return name;
}

export function usingText(environment: string): string {
  return `Using ${environment}, as set by \`ldk use\`.`;
}
