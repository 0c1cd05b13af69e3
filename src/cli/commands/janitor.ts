import { tableKey } from '../../core/sql/names.ts';
import { count } from '../../core/words.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { planSweep, sweep } from '../../workflows/janitor.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { confirmOn } from '../remote.ts';
import { withWriter } from '../workspace.ts';

export const declaration = {
  usage: 'janitor',
  summary: 'Drop expired environments and the tables that nothing needs',
  options: [
    { flags: '--ignore-ttl', help: 'drop unneeded tables however recent they are' },
    { flags: '--environment <env>', help: 'drop this environment now', type: 'list' },
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const config = await loadConfig(findProjectRoot(context.dir), options.gateway);
  await requireOwnEngine(config, 'janitor');
  const named = (options.environment ?? []).map((typed) => environmentFrom(typed, config));
  return withWriter(context, config, 'janitor', async (writer) => {
    const found = planSweep(writer.ledger.state, config, {
      now: Date.now(),
      ignoreTtl: options.ignoreTtl ?? false,
      environments: named,
    });
    const environments = found.environments.map(({ name }) => name);
    const tables = found.tables.map(({ name }) => tableKey(name));
    const nothing = { environments: [], tables: [] };
    if (environments.length + tables.length === 0) {
      const hint = options.ignoreTtl
        ? ''
        : ' Tables that nothing needs are kept for snapshot_ttl, unless you add --ignore-ttl.';
      return { text: `Nothing to drop.${hint}`, json: nothing };
    }
    for (const name of environments) context.progress.note(`  environment ${name}`);
    for (const { model, name, keepsHistory } of found.tables) {
      context.progress.note(
        `  an unused version of ${model} (${name.table})${keepsHistory ? ', which holds history' : ''}`,
      );
    }
    const what = `${count(environments.length, 'environment')} and ${count(tables.length, 'table')}`;
    if (!(await confirmOn(context, writer.remote, `Drop ${what}`)))
      return { text: 'Nothing was changed.', json: nothing };
    await sweep(writer, found);
    return { text: `Dropped ${what}.`, json: { environments, tables } };
  });
}
