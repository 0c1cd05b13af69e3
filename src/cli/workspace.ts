import { openRecovered } from '../engine/apply/recover.ts';
import { type Heading, withJournal } from '../engine/journal.ts';
import type { Workspace } from '../engine/workspace.ts';
import type { Writer } from '../engine/writer.ts';
import type { Config } from '../project/config.ts';
import { withLock } from '../state/lock.ts';
import { openState } from '../state/open-state.ts';
import type { StateStore } from '../state/state-store.ts';
import type { CommandContext } from './command.ts';
import { connect } from './connect.ts';

/** For a command that only needs state. */
export async function withStore<T>(config: Config, work: (store: StateStore) => Promise<T>): Promise<T> {
  const store = openState(config);
  return work(store).finally(() => store.close());
}

/** For a command that reads the cluster and state. It takes no lock. */
export async function withWorkspace<T>(
  context: CommandContext,
  config: Config,
  work: (workspace: Workspace) => Promise<T>,
): Promise<T> {
  const { trino, projectId } = await connect(context, config.root);
  return withStore(config, (store) => work({ config, projectId, trino, store, progress: context.progress }));
}

/** For a command that changes models: it holds the lock, and starts by finishing an interrupted one. */
export function withWriter<T>(
  context: CommandContext,
  config: Config,
  command: string,
  work: (writer: Writer) => Promise<T>,
): Promise<T> {
  return withLock(config.root, { ...context, command }, () =>
    withWorkspace(context, config, async (workspace) => work(await openRecovered(workspace))),
  );
}

/** The same for a command that the run history records. One that only explains leaves no entry. */
export function withRecordedWriter<T>(
  context: CommandContext,
  config: Config,
  { explain, ...heading }: Heading & { readonly explain?: boolean | undefined },
  work: (writer: Writer) => Promise<T>,
): Promise<T> {
  return withWriter(context, config, heading.command, (writer) =>
    explain ? work(writer) : withJournal(writer, heading, work),
  );
}
