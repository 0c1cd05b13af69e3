import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { resetProject } from '../../workflows/reset.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { confirm } from '../terminal/prompt.ts';

export const declaration = {
  usage: 'reset',
  summary: 'Stop the cluster, and delete its data and state; snapshots stay',
} as const satisfies Declaration;

export async function run(context: CommandContext): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir));
  const question =
    "Stop the cluster, and delete every table in its local catalogs and ldk's state? Snapshots are kept.";
  if (!(await confirm(context, question))) return { text: 'Nothing was changed.', json: { reset: false } };
  await resetProject(config, context);
  return { text: 'The project is reset. `ldk up` builds it afresh.', json: { reset: true } };
}
