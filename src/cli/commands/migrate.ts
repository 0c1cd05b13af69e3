import { relative } from 'node:path';
import { withLockedState } from '../../engine/state/open-state.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { stateLocation } from '../../project/config/state-location.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { externalEngine } from '../../workflows/hand-over/choose-engine.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';

export const declaration = {
  usage: 'migrate',
  summary: "Create or upgrade the state, which is ldk's record of what it has built",
  options: [common.engine, common.gateway],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(context: CommandContext, options: Options): Promise<Outcome> {
  const root = findProjectRoot(context.dir);
  const engine = await externalEngine(root, options);
  if (engine) {
    const { handOver } = await import('../hand-over.ts');
    return handOver(context, { root, engine, command: 'migrate', options });
  }
  const config = await loadConfig(root, options.gateway);
  const { from, to } = await withLockedState(config, { ...context, command: 'migrate' }, (store) =>
    store.migrate(),
  );
  const { text, json } = whereIsState(config);
  const change =
    from === 0 ? 'was created' : from === to ? 'is up to date' : `was upgraded from format ${from}`;
  return { text: `The state in ${text} ${change} (format ${to}).`, json: { ...json, from, to } };
}

function whereIsState(config: Config): { text: string; json: object } {
  const location = stateLocation(config);
  const { schema } = location;
  if (location.type === 'postgres') {
    const database = `${location.host}:${location.port}/${location.database}`;
    return { text: `the schema ${schema} of ${database}`, json: { database, schema } };
  }
  const file = relative(config.root, location.path);
  return config.remote
    ? { text: `the schema ${schema} of ${file}`, json: { file, schema } }
    : { text: file, json: { file } };
}
