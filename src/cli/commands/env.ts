import { trinoVariables } from '../../cluster/variables.ts';
import { shellWord } from '../../command-text.ts';
import { loadConfig } from '../../project/config.ts';
import { findProjectRoot } from '../../project/find-root.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { connect } from '../connect.ts';

export async function run(context: CommandContext): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const { catalog } = await loadConfig(root);
  const variables = trinoVariables(await connect(context, root), catalog);
  const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWord(value)}`);
  return { text: lines.join('\n'), json: variables };
}
