import { didYouMean } from '../../core/words.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { PROD } from '../../engine/names.ts';
import { withStore } from '../../engine/state/open-state.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { writeCurrentEnvironment } from '../../project/config/current-environment.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';

export const declaration = {
  usage: 'use [env]',
  summary: 'Set the environment that commands work in on the local cluster, or show it',
  arguments: { env: 'such as dev, or prod to go back' },
} as const satisfies Declaration;

export async function run(
  context: CommandContext,
  _options: object,
  [typed]: readonly string[],
): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const environment = environmentFrom(typed, config);
  const advice = await adviceIfNew(config, environment);
  if (typed !== undefined) {
    const isUsual = environment === environmentFrom(config.configuredEnvironment, config);
    await writeCurrentEnvironment(config.root, isUsual ? undefined : environment);
  }
  return { text: `Using ${environment}.${advice}`, json: { environment } };
}

async function adviceIfNew(config: Config, environment: string): Promise<string> {
  if (await externalEngine(config.root, {})) return '';
  const { environments } = await withStore(config, (store) => store.read());
  if (environments.has(environment)) return '';
  const others = [...new Set([PROD, ...environments.keys()])].filter((name) => name !== environment);
  return ` It has no plan yet. ${didYouMean(environment, others)}\`ldk up\` builds it.`;
}
