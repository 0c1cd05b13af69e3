import { UserError } from '../../core/errors.ts';
import type { Column } from '../../core/sql/names.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { overViews } from '../../engine/published.ts';
import { loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { type CompiledQuery, compileQuery } from '../../semantic/compile.ts';
import type { SemanticLayer } from '../../semantic/layer.ts';
import { withoutRollups } from '../../semantic/members.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import { answerQuery, readPublished } from '../../workflows/query.ts';
import { layerFor } from '../../workflows/viewer.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { chooseFormat } from '../options/format.ts';
import { queryFromFlags } from '../query/flags.ts';
import { listing } from '../query/listing.ts';
import { rowPrinter } from '../terminal/rows.ts';
import { withWorkspace } from '../workspace.ts';

export const declaration = {
  usage: 'query',
  summary: 'Ask the semantic layer for numbers, or with no flags list what it has',
  options: [
    {
      flags: '-m, --metrics <names>',
      help: 'metrics and model.measure, separated by commas',
      type: 'list',
    },
    { flags: '-g, --group-by <names>', help: 'model.dimension, or model.time.month', type: 'list' },
    {
      flags: '-w, --where <condition>',
      help: `such as "orders.status = 'paid'"; may test measures too`,
      type: 'list',
    },
    { flags: '--segments <names>', help: 'keep only the rows in each model.segment', type: 'list' },
    { flags: '--grain <period>', help: 'group by hour, day, week, month, quarter, year, …' },
    { flags: '--start <time>', help: 'the first day or time to include' },
    { flags: '--end <time>', help: 'the last day or time to include' },
    { flags: '--range <phrase>', help: "a time range such as 'last month' or 'last 7 days'" },
    {
      flags: '--time <dimension>',
      help: 'the time dimension that --grain, --start, --end and --range are about',
    },
    { flags: '--timezone <zone>', help: 'where days begin and end (default: UTC)' },
    { flags: '--order <names>', help: 'sort by these; name:desc sorts downwards', type: 'list' },
    { flags: '--limit <rows>', help: 'at most this many rows (default: all)', type: 'integer' },
    { flags: '--offset <rows>', help: 'skip this many rows', type: 'integer' },
    {
      flags: '--join-path <models>',
      help: 'models to join through, where there are two ways',
      type: 'list',
    },
    { flags: '--as <group>', help: 'show what this group of the policies sees' },
    { flags: '--no-rollups', help: 'read the models themselves' },
    { flags: '--sql', help: 'print the SQL instead of running it' },
    { flags: '--env <env>', help: common.environmentArgument.env },
    common.rowFormat,
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  { sql, as, rollups, env, gateway, format, ...flags }: Options,
): Promise<Outcome> {
  const rowFormat = chooseFormat(context, format) ?? 'table';
  const asks = flags.metrics !== undefined || flags.groupBy !== undefined;
  if (!asks && (sql || Object.keys(flags).length > 0)) {
    throw new UserError('This query asks for nothing.', {
      code: 'usage',
      fix: 'Add --metrics or --group-by. `ldk query` alone lists the names.',
      exitCode: 2,
    });
  }
  const config = await loadConfig(findProjectRoot(context.dir), gateway);
  await requireOwnEngine(config, 'query');
  const environment = environmentFrom(env, config, context.progress);
  const published = await readPublished(config, environment, context.progress);
  if (!asks) {
    await context.write(listing(published.layer, rowFormat));
    return {};
  }
  const applied = sql ? overViews(published, environment) : published.layer;
  const layer = await layerFor(config, rollups ? applied : withoutRollups(applied), as);
  const [query, now] = [queryFromFlags(layer, flags), Date.now()];
  const compile = (over: SemanticLayer): CompiledQuery => compileQuery(over, query, { now });
  const compiled = compile(layer);
  if (sql) return { text: compiled.sql, json: { sql: compiled.sql } };
  await withWorkspace(context, config, (workspace) =>
    answerQuery(workspace, { environment, state: published.state, layer, compile }, async (pages) => {
      const printer = rowPrinter(rowFormat, shownColumns(compiled, layer));
      for await (const rows of pages) if (rows.length > 0) await context.write(printer.add(rows));
      await context.write(printer.end());
    }),
  );
  return {};
}

/** A metric goes by the name that it was asked for by. */
function shownColumns({ columns }: CompiledQuery, { metrics }: SemanticLayer): Column[] {
  return columns.map(({ name, type }) => ({
    name: metrics.find((metric) => name === `${metric.name}.measure`)?.name ?? name,
    type,
  }));
}
