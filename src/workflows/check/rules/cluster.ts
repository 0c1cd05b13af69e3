import { chooseCatalogs } from '../../../cluster/choose-catalogs.ts';
import { fitStack } from '../../../cluster/fit-stack.ts';
import { pinnedPort } from '../../../cluster/ports.ts';
import { withGeneratedSecrets } from '../../../cluster/services/services.ts';
import { changesSinceStart, type Start } from '../../../cluster/started-with.ts';
import { UserError } from '../../../core/errors.ts';
import { type Progress, silentProgress } from '../../../core/progress.ts';
import { isQueryError } from '../../../core/trino/query-error.ts';
import { count } from '../../../core/words.ts';
import { loadEnvironment } from '../../../project/config/environment.ts';
import { fail, warn } from '../../../project/fault.ts';
import type { Facts } from '../facts.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

/** Fitting a stack takes a step only to fetch Trino, which a check must never do. */
const WITHOUT_DOWNLOADS: Progress = {
  ...silentProgress,
  async step() {
    throw new UserError('The files name a Trino that is not on this machine.', {
      code: 'config',
      fix: 'Run `ldk up`.',
    });
  },
};

export const selectOne: Rule = {
  name: 'select-one',
  finds: 'A coordinator that does not answer `SELECT 1`.',
  manual: 'L1 F12',
  async check({ reach }) {
    await (await reach())('SELECT 1');
    return verdict([], 'The coordinator answers SELECT 1.');
  },
};

export const workerCount: Rule = {
  name: 'worker-count',
  isLocal: true,
  finds: 'A node that has died, with its cause, or a worker that has not joined.',
  manual: 'L1 F1 F2 F12',
  async check({ status }) {
    const { state, nodes, workers } = await status();
    if (state === 'ready')
      return verdict(
        [],
        `${count(workers?.active ?? 0, 'worker is', 'workers are')} active, as many as were started.`,
      );
    const deaths = nodes.flatMap(({ problem }) =>
      problem ? [fail(problem.message, undefined, problem.fix)] : [],
    );
    const message = workers
      ? `${workers.active} of ${count(workers.expected, 'worker')} are active.`
      : 'A node is missing.';
    return verdict(
      deaths.length > 0 ? deaths : [fail(message, undefined, 'Run `ldk up`, which waits for every node.')],
      '',
    );
  },
};

export const nodeVersions: Rule = {
  name: 'node-versions',
  finds: 'Nodes that run different releases.',
  async check({ cluster, gateway }) {
    const ask = await cluster();
    const { rows } = await ask('SELECT node_id, node_version FROM system.runtime.nodes ORDER BY 1').catch(
      (error: unknown) => {
        throw isQueryError(error, 'PERMISSION_DENIED')
          ? new Skip('This user may not list the nodes.')
          : error;
      },
    );
    const versions = new Set(rows.map(([, version]) => String(version)));
    const message = `The nodes run different releases: ${rows.map(([node, version]) => `${node} ${version}`).join(', ')}.`;
    const fix = gateway
      ? "Tell the cluster's operators."
      : 'Remove any Compose override that gives a node another image, then run `ldk down` and `ldk up`.';
    return verdict(
      versions.size > 1 ? [fail(message, undefined, fix)] : [],
      `Every node runs Trino ${[...versions][0]}.`,
    );
  },
};

export const runningConfig: Rule = {
  name: 'running-config',
  isLocal: true,
  finds: 'Warns of nodes started with other settings than `ldk up` would give them now.',
  async check(facts) {
    const { workers } = await facts.status();
    const wanted = await describedStart(facts);
    const fix = 'Run `ldk up`.';
    const changed = await changesSinceStart(wanted, await (await facts.runtime()).nodes());
    if (!changed) {
      return verdict(
        [warn('No `ldk up` saw these nodes start, so they may run anything.', undefined, fix)],
        '',
      );
    }
    const changes = [
      ...(workers && workers.expected !== wanted.stack.workers
        ? [`${count(workers.expected, 'worker')} in place of ${wanted.stack.workers}`]
        : []),
      ...changed,
    ];
    const message = `The running cluster differs from what the files describe: ${changes.join(', ')}.`;
    return verdict(
      changes.length > 0 ? [warn(message, undefined, fix)] : [],
      'The cluster runs what the files describe.',
    );
  },
};

/** What `ldk up` would start now. */
async function describedStart({ root, record, runtime, signal, ...facts }: Facts): Promise<Start> {
  if (!record?.launch) throw new Skip('The cluster has not been started.');
  const [config, settings] = [facts.config(), facts.settings()];
  const request = { config, settings, flags: {}, progress: WITHOUT_DOWNLOADS, signal };
  const fitted = await fitStack(request, record, await runtime(), await chooseCatalogs(config, settings));
  return {
    root,
    stack: { ...fitted, port: pinnedPort(undefined, settings, config)?.port ?? record.launch.port },
    environment: withGeneratedSecrets(loadEnvironment(root), record),
  };
}
