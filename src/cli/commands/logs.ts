import { readLogs } from '../../cluster/logs.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { paint } from '../terminal/colour.ts';

interface Options {
  readonly follow?: boolean;
  readonly tail?: number;
}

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
