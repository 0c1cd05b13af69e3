import { relative } from 'node:path';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import { withLock } from '../../state/lock.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { withStore } from '../workspace.ts';

export async function run(context: CommandContext): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const { from, to } = await withLock(config.root, { ...context, command: 'migrate' }, () =>
    withStore(config, (store) => store.migrate()),
  );
  const file = relative(config.root, config.statePath);
  const change =
    from === 0 ? 'was created' : from === to ? 'is up to date' : `was upgraded from format ${from}`;
  return { text: `The state in ${file} ${change} (format ${to}).`, json: { file, from, to } };
}
