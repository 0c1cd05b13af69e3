import { UserError } from '../../core/errors.ts';
import type { Config } from '../../project/config/config.ts';
import { loadSettings, SETTINGS_FILE, type Settings } from '../../project/settings/settings.ts';
import type { ExternalEngine } from './engines.ts';

interface EngineOptions {
  readonly gateway?: string | undefined;
  readonly engine?: Settings['engine'] | undefined;
}

/** Undefined for ldk's own. */
export async function externalEngine(
  root: string,
  options: EngineOptions,
): Promise<ExternalEngine | undefined> {
  const engine = options.engine ?? (await loadSettings(root)).engine;
  if (engine === 'ldk') return undefined;
  if (options.gateway === undefined) return engine;
  throw new UserError(`ldk runs ${engine} on the local cluster only, so it takes no --gateway.`, {
    code: 'usage',
    fix: `Run \`${engine} --gateway ${options.gateway} …\` yourself, or add --engine ldk.`,
    exitCode: 2,
  });
}

/** For a command that reads ldk's state, which knows nothing of what another engine built. */
export async function requireOwnEngine(
  { root, remote }: Pick<Config, 'root' | 'remote'>,
  command: string,
): Promise<void> {
  // Another engine runs on the local cluster only, so whatever a gateway's state holds is ldk's.
  const engine = remote ? undefined : await externalEngine(root, {});
  if (!engine) return;
  throw new UserError(`\`ldk ${command}\` belongs to ldk's own engine, and this project's is ${engine}.`, {
    code: 'usage',
    place: { file: SETTINGS_FILE },
    fix: `Set \`engine: ldk\` to use it. Only migrate, plan, run and up are handed to ${engine}.`,
    exitCode: 2,
  });
}
