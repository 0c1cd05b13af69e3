import { findProjectRoot } from '../../project/files/find-root.ts';
import { lineageOf } from '../../project/models/lineage.ts';
import { findTable } from '../../project/models/select.ts';
import { loadProject } from '../../project/project.ts';
import type { CommandContext, Outcome } from '../command.ts';
import { chooseFormat } from '../options/format.ts';
import type { GatewayOptions } from '../options/models.ts';
import { lineageMermaid, lineageTree } from '../reports/lineage.ts';

interface Options extends GatewayOptions {
  readonly format?: 'tree' | 'mermaid' | 'json';
}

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
