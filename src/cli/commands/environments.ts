import { onGateway } from '../../core/command-text.ts';
import { count } from '../../core/words.ts';
import { writtenDefinitions } from '../../engine/prepare/goals.ts';
import { withStore } from '../../engine/state/open-state.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { expiryOf } from '../../workflows/janitor.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { timeText } from '../terminal/time-text.ts';

export const declaration = {
  usage: 'environments',
  summary: 'List the environments',
  options: [common.gateway],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir), options.gateway);
  await requireOwnEngine(config, 'environments');
  const state = await withStore(config, (store) => store.read());
  const listed = [...state.environments.values()]
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .map((environment) => ({
      name: environment.name,
      models: writtenDefinitions(environment.release, state).length,
      plannedAt: environment.updatedAt,
      expiresAt: expiryOf(environment, config),
      canRollBack: environment.previous !== undefined,
    }));
  const width = Math.max(0, ...listed.map(({ name }) => name.length));
  const lines = listed.map(({ name, models, plannedAt, expiresAt }) => {
    const expiry = expiresAt === undefined ? '' : `, expires ${timeText(expiresAt)}`;
    const inUse = !config.remote && name === config.currentEnvironment ? ', in use' : '';
    return `${name.padEnd(width)}  ${count(models, 'model')}, planned ${timeText(plannedAt)}${expiry}${inUse}`;
  });
  return {
    text:
      lines.join('\n') ||
      onGateway('No environments yet. `ldk plan` makes prod, and `ldk plan NAME` another.', options.gateway),
    json: listed.map((each) => ({
      ...each,
      plannedAt: new Date(each.plannedAt).toISOString(),
      expiresAt: each.expiresAt === undefined ? null : new Date(each.expiresAt).toISOString(),
    })),
  };
}
