import { packageInfo } from '../../core/package-files.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { openBackend } from '../../serve/backend.ts';
import { followFacts } from '../../serve/follow-facts.ts';
import { serveMcp } from '../../serve/mcp/server.ts';
import type { Kit } from '../../serve/mcp/tool.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import * as common from '../options/common.ts';
import { runAsChild } from '../run-as-child.ts';
import { reportError } from '../terminal/report-error.ts';
import { stdout } from '../terminal/stdout.ts';

export const declaration = {
  usage: 'mcp [env]',
  summary: 'Give an AI assistant the project as MCP tools, over standard input and output',
  arguments: common.environmentArgument,
  options: [
    { flags: '--as <group>', help: 'give it only the semantic layer, as this group of the policies sees it' },
  ],
} as const satisfies Declaration;

export async function run(
  context: CommandContext,
  options: OptionsOf<typeof declaration>,
  [typed]: readonly string[],
): Promise<Outcome> {
  const { signal, progress } = context;
  const config = await loadConfig(findProjectRoot(context.dir));
  await requireOwnEngine(config, 'mcp');
  const environment = environmentFrom(typed, config, context.progress);
  const backend = openBackend(config, environment, { onStatement: connectOptions(context).onStatement });
  const kit: Kit = {
    backend: backend.as(options.as),
    facts: followFacts(backend),
    // With `=`, a selector can never be taken for a flag.
    run: (selectors, call) =>
      runAsChild(
        [environment, `--dir=${config.root}`, ...selectors.map((each) => `--select-model=${each}`)],
        call,
      ),
  };
  if (process.stdin.isTTY)
    progress.note(
      "This speaks MCP on standard input and output, so an assistant's client should start it. Ctrl-C stops it.",
    );
  const { version } = packageInfo();
  const reportBug = (error: unknown): void => void reportError(error, { json: false });
  try {
    await serveMcp(kit, { input: process.stdin, output: stdout, version, signal, reportBug });
  } finally {
    await backend.close();
  }
  signal.throwIfAborted();
  return {};
}
