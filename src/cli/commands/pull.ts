import { misuse } from '../../core/errors.ts';
import { count } from '../../core/words.ts';
import { MAX_SAMPLE_ROWS } from '../../engine/sample/table-sample.ts';
import { gatewayConnection } from '../../project/connections/gateway-connection.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { loadProject } from '../../project/project.ts';
import { DEFAULT_LIMIT, type PullReport, pull } from '../../workflows/pull/pull.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { connectRemote } from '../remote.ts';
import { printable } from '../terminal/printable.ts';

export const declaration = {
  usage: 'pull [table...]',
  summary: "Copy matching samples of a gateway's source tables into Parquet fixtures",
  arguments: { table: 'only these sources (default: all that have no fixture of yours)' },
  options: [
    { ...common.gateway, help: 'the gateway of config.yaml to read from' },
    {
      flags: '--limit <rows>',
      help: `for each table (default: ${DEFAULT_LIMIT}, or none with its --where)`,
      type: 'integer',
    },
    { flags: '--where <filter>', help: 'only these rows, as "table: condition"', type: 'list' },
    {
      flags: '--hash <columns>',
      help: 'hash these, as [table.]column, and those joined to them',
      type: 'list',
    },
    { flags: '--blank <columns>', help: 'make these NULL', type: 'list' },
    { flags: '--no-gitignore', help: 'let git see the files' },
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  tables: readonly string[],
): Promise<Outcome> {
  const { gateway, limit, where = [], gitignore } = options;
  if (gateway === undefined)
    throw misuse('ldk pull needs a cluster to read from.', 'Name a gateway of config.yaml with --gateway.');
  if (limit !== undefined && (limit < 1 || limit > MAX_SAMPLE_ROWS))
    throw misuse(`--limit must be from 1 to ${count(MAX_SAMPLE_ROWS, 'row')}.`, 'Correct it.');
  const root = findProjectRoot(context.dir);
  const [remote, local] = [await loadProject(root, gateway), await loadProject(root)];
  const connection = gatewayConnection(remote.config);
  const [hash = [], blank = []] = [options.hash, options.blank].map((lists) =>
    lists?.flatMap((list) => list.split(',')),
  );
  const { signal, progress } = context;
  const report = await pull({
    connect: (mask) =>
      connectRemote(
        { ...context, progress: { ...progress, note: (text) => progress.note(mask(text)) } },
        connection,
      ),
    local,
    remote,
    tables,
    limit,
    where,
    hash,
    blank,
    gitignore,
    signal,
    progress,
  });
  for (const warning of report.warnings) progress.warn(warning);
  return { text: reportLines(report).map(printable).join('\n'), json: report };
}

function reportLines({ tables, skipped }: PullReport): string[] {
  const listed = (verb: string, names: readonly string[]): string =>
    names.length > 0 ? `; ${verb} ${names.join(', ')}` : '';
  return [
    ...tables.map(
      ({ file, rows, hashed, blanked }) =>
        `${file}: ${count(rows, 'row')}${listed('hashed', hashed)}${listed('blanked', blanked)}`,
    ),
    ...skipped.map(({ table, reason }) => `Skipped ${table}: ${reason}.`),
    tables.length > 0
      ? `Pulled ${count(tables.length, 'table')}. Run \`ldk up\` to load the rows.`
      : 'There is no source to pull.',
  ];
}
