import { relative } from 'node:path';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { withLock } from '../../state/lock.ts';
import { type EngineOptions, externalEngine } from '../choose-engine.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { withStore } from '../workspace.ts';

export async function run(context: CommandContext, options: EngineOptions): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const engine = await externalEngine(root, options);
  if (engine) {
    const { handOver } = await import('../hand-over.ts');
    return handOver(context, { root, engine, command: 'migrate', options });
  }
  const config = await loadConfig(root);
  const { from, to } = await withLock(config.root, { ...context, command: 'migrate' }, () =>
    withStore(config, (store) => store.migrate()),
  );
  const file = relative(config.root, config.statePath);
  const change =
    from === 0 ? 'was created' : from === to ? 'is up to date' : `was upgraded from format ${from}`;
  return { text: `The state in ${file} ${change} (format ${to}).`, json: { file, from, to } };
}
