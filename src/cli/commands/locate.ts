import { environmentFrom } from '../../engine/environment-name.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { locateTable } from '../../workflows/locate.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { withWorkspace } from '../workspace.ts';

export const declaration = {
  usage: 'locate <name> [env]',
  summary: "Show where another tool, such as pyiceberg, finds a model's or a table's rows",
  arguments: { name: 'of a model or a table, such as gold.daily_sales', ...common.environmentArgument },
} as const satisfies Declaration;

export async function run(
  context: CommandContext,
  _options: unknown,
  [typed = '', typedEnvironment]: readonly string[],
): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const environment = environmentFrom(typedEnvironment, config, context.progress);
  const { name, metadata } = await withWorkspace(context, config, (workspace) =>
    locateTable(workspace, typed, environment),
  );
  return {
    text: `Catalog   ${name.catalog}\nTable     ${name.schema}.${name.table}\nMetadata  ${metadata}`,
    json: { ...name, metadata },
  };
}
