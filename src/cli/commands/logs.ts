import { readLogs } from '../../cluster/logs.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { paint } from '../terminal/colour.ts';

export const declaration = {
  usage: 'logs [node]',
  summary: "Show the nodes' logs",
  arguments: { node: 'only this one, such as coordinator or worker-1' },
  options: [
    { flags: '-f, --follow', help: 'keep showing new lines' },
    { flags: '-n, --tail <lines>', help: "only this many of each node's earlier lines", type: 'integer' },
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  { follow = false, tail }: Options,
  [only]: readonly string[],
): Promise<Outcome> {
  const format = (node: string, line: string): string => {
    if (context.json) return JSON.stringify({ node, line });
    return only ? line : `${paint('dim', `${node.padEnd(11)} |`)} ${line}`;
  };
  const request = { node: only, follow, tail, signal: context.signal };
  await readLogs(findProjectRoot(context.dir), request, (node, line) =>
    context.write(`${format(node, line)}\n`),
  );
  return {};
}
