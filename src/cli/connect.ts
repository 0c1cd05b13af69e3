import { type ConnectOptions, connectLocal, type LocalCluster } from '../cluster/connect.ts';
import type { CommandContext } from './command.ts';

/** A session on the project's cluster that Ctrl-C cancels and `--verbose` shows. */
export function connect(context: CommandContext, root: string): Promise<LocalCluster> {
  return connectLocal(root, connectOptions(context));
}

export function connectOptions({ signal, verbose, progress }: CommandContext): ConnectOptions {
  return { signal, onStatement: verbose ? (text) => progress.note(text) : undefined };
}
