import { findProjectRoot } from '../../project/files/find-root.ts';
import { lineageOf } from '../../project/models/lineage.ts';
import { findTable } from '../../project/models/select.ts';
import { loadProject } from '../../project/project.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { chooseFormat } from '../options/format.ts';
import { lineageMermaid, lineageTree } from '../reports/lineage.ts';

export const declaration = {
  usage: 'lineage [model]',
  summary: 'Show which models read which tables',
  arguments: { model: 'only what feeds this model or source table, and what it feeds' },
  options: [
    {
      flags: '--format <format>',
      help: 'how to print it (default: tree)',
      choices: ['tree', 'mermaid', 'json'],
    },
    common.gatewaySettings,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [typed]: readonly string[],
): Promise<Outcome> {
  const format = chooseFormat(context, options.format);
  const { models, config } = await loadProject(findProjectRoot(context.dir), options.gateway);
  const focus = typed === undefined ? undefined : findTable(models, typed, config.catalog);
  const nodes = lineageOf(models, focus);
  const json = { focus, nodes };
  if (format === 'json') return { json, text: JSON.stringify(json, undefined, 2) };
  if (format === 'mermaid') return { json, text: lineageMermaid(nodes) };
  if (nodes.length === 0) context.progress.note('The project has no models. Add a .sql file under models/.');
  return { json, text: lineageTree(nodes, focus) };
}
