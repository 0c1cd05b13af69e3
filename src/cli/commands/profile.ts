import { workerHeapMb } from '../../cluster/worker-heap.ts';
import { misuse, UserError } from '../../core/errors.ts';
import { killable } from '../../core/signals.ts';
import type { Sql, SqlTemplate } from '../../core/sql/fragment.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { requireEnvironment } from '../../engine/prepare/goals.ts';
import { measure } from '../../engine/query-profile/measure.ts';
import { modelQuery, readOnlyQuery } from '../../engine/query-profile/queries.ts';
import { type QueryProfile, queryProfileOf } from '../../engine/query-profile/query-profile.ts';
import { slowestModels } from '../../engine/query-profile/slowest.ts';
import { withStore } from '../../engine/state/open-state.ts';
import { type Config, loadConfig } from '../../project/config/config.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { withSecrets } from '../../project/models/secret-placeholders.ts';
import { findModel } from '../../project/models/select.ts';
import { loadProject } from '../../project/project.ts';
import { maskError, sqlMask } from '../../project/secrets.ts';
import { requireOwnEngine } from '../../workflows/hand-over/choose-engine.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { clockFrom } from '../options/models.ts';
import { windowFrom, windowOptions } from '../options/window.ts';
import { queryProfileText } from '../reports/query-profile.ts';
import { slowestText } from '../reports/slowest.ts';
import { readScript } from '../sql/read-script.ts';
import { openTarget } from '../target.ts';
import { loadsJson, loadsText } from '../terminal/time-text.ts';
import { reachCluster } from '../workspace.ts';

export const declaration = {
  usage: 'profile [model]',
  summary: 'Run a model or a query without publishing, and show where its time goes',
  arguments: { model: 'its name; with no model and no SQL, the slowest models are listed' },
  options: [
    { flags: '--sql <query>', help: 'profile this query, or - for standard input' },
    { flags: '-f, --file <file>', help: 'profile the query in this file' },
    { flags: '--session <name=value>', help: 'set a session property', type: 'list' },
    {
      flags: '--env <env>',
      help: 'the environment whose tables a model reads (default: the current one)',
    },
    ...windowOptions,
    common.gateway,
    common.connection,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [model]: readonly string[],
): Promise<Outcome> {
  const { sql, file, env, start, end, executionTime, connection, session } = options;
  if ((sql ?? file) !== undefined) {
    refuse('SQL', {
      'A model': model,
      '--env': env,
      '--start': start,
      '--end': end,
      '--execution-time': executionTime,
    });
    return profileSql(context, options, (await readScript(context, file, sql)) as SqlTemplate);
  }
  refuse('models', { '--connection': connection });
  const root = findProjectRoot(context.dir);
  await requireOwnEngine({ root, remote: options.gateway !== undefined }, 'profile');
  if (model !== undefined) return profileModel(context, options, root, model);
  refuse('the list of models', {
    '--session': session?.[0],
    '--start': start,
    '--end': end,
    '--execution-time': executionTime,
  });
  const config = await loadConfig(root, options.gateway);
  const environment = environmentFrom(env, config);
  const state = await withStore(config, (store) => store.read());
  requireEnvironment(state, environment, config.defaultEnvironment);
  const models = slowestModels(state, environment);
  return { text: slowestText(models, environment), json: { environment, models } };
}

async function profileSql(context: CommandContext, options: Options, script: SqlTemplate): Promise<Outcome> {
  const query = readOnlyQuery(script);
  const { trino, config } = await openTarget(context, options);
  const profile = await profileQuery(context, options, { trino, config, query });
  return { text: queryProfileText('The query', profile), json: profile, failed: !profile.finished };
}

async function profileModel(
  context: CommandContext,
  options: Options,
  root: string,
  typed: string,
): Promise<Outcome> {
  const clock = clockFrom(options);
  const project = await loadProject(root, options.gateway);
  const { config } = project;
  const model = findModel(project.models, typed, config.catalog);
  const environment = environmentFrom(options.env, config, context.progress);
  const state = await withStore(config, (store) => store.read());
  if (options.env !== undefined) requireEnvironment(state, environment, config.defaultEnvironment);
  const window = windowFrom(clock, model, context.progress);
  const moment = { stage: 'evaluating', executionTime: clock.executionTime, window, environment } as const;
  const query = await killable(() => modelQuery(project, model, state, moment));
  if (model.preStatements.length > 0)
    context.progress.note('Its pre-statements are not run, since they may write.');
  const cluster = await reachCluster(context, config);
  const trino = cluster.trino.withSession({ properties: withSecrets(model, config).sessionProperties });
  const profile = await profileQuery(context, options, { trino, config, query });
  const loads = [{ window, covers: [] }];
  if (window && profile.finished && profile.rows === 0)
    context.progress.warn('The window has no rows. Choose another with --start and --end.');
  return {
    text: queryProfileText(window ? `${model.key} (${loadsText(loads)})` : model.key, profile),
    json: { model: model.key, environment, window: loadsJson(loads)[0], ...profile },
    failed: !profile.finished,
  };
}

interface Subject {
  readonly trino: Trino;
  readonly config: Config | undefined;
  readonly query: Sql;
}

async function profileQuery(
  { progress }: CommandContext,
  { session = [] }: Options,
  { trino, config, query }: Subject,
): Promise<QueryProfile> {
  // Any query can reach a model's secrets, through its view.
  const mask = config ? sqlMask(config) : String;
  const tuned = trino.withSession({ properties: Object.fromEntries(session.map(propertyFrom)) });
  const measurement = await progress.step('Running the query', (step) =>
    measure(tuned, query, step).catch((error: unknown) => {
      throw error instanceof UserError ? maskError(error, mask) : error;
    }),
  );
  const heapMb = config && !config.remote ? await workerHeapMb(config.root, 'each') : undefined;
  return queryProfileOf(query, { ...measurement, heapBytes: heapMb && heapMb * 2 ** 20 }, mask);
}

function propertyFrom(setting: string): [string, string] {
  const [, name, value] = /^([\w.]+)=(.+)$/s.exec(setting) ?? [];
  if (name && value) return [name, value];
  throw misuse(
    `--session ${setting} is not a name and a value.`,
    'Write it as in --session join_distribution_type=BROADCAST.',
  );
}

function refuse(subject: string, given: Readonly<Record<string, string | undefined>>): void {
  const surplus = Object.keys(given).find((name) => given[name] !== undefined);
  if (!surplus) return;
  throw misuse(
    `${surplus} does not go with ${subject}.`,
    'Leave it out. `ldk profile --help` shows the flags.',
  );
}
