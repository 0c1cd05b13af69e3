import { join } from 'node:path';
import { chooseCatalogs } from '../../cluster/choose-catalogs.ts';
import { fitStack } from '../../cluster/fit-stack.ts';
import { composeOverrides } from '../../cluster/generated-files.ts';
import { readIfPresent } from '../../cluster/own-files.ts';
import { pinnedPort } from '../../cluster/ports.ts';
import { GENERATED_DIR } from '../../cluster/record.ts';
import { UserError } from '../../errors.ts';
import { type Progress, silentProgress } from '../../progress.ts';
import { fail, warn } from '../../project/fault.ts';
import type { Stack } from '../../stack/stack.ts';
import { stackFiles } from '../../stack/stack-files.ts';
import { isQueryError } from '../../trino/query-error.ts';
import { count } from '../../words.ts';
import type { Facts } from '../facts.ts';
import { type Rule, Skip, verdict } from '../rule.ts';

/** Fitting a stack takes a step only to fetch Trino, which a check must never do. */
const WITHOUT_DOWNLOADS: Progress = {
  ...silentProgress,
  async step() {
    throw new UserError('The files name a Trino that is not on this machine.', { fix: 'Run `ldk up`.' });
  },
};

export const selectOne: Rule = {
  name: 'select-one',
  async check({ reach }) {
    await (await reach())('SELECT 1');
    return verdict([], 'The coordinator answers SELECT 1.');
  },
};

export const workerCount: Rule = {
  name: 'worker-count',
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
  async check(facts) {
    const { workers, catalogs = [] } = await facts.status();
    const wanted = await describedStack(facts);
    const changes = new Set([
      ...(workers && workers.expected !== wanted.workers
        ? [`${count(workers.expected, 'worker')} in place of ${wanted.workers}`]
        : []),
      ...catalogs
        .filter((name) => !wanted.catalogs.some((catalog) => catalog.name === name))
        .map((name) => `catalog/${name}.properties`),
    ]);
    for (const [path, text] of Object.entries(stackFiles(wanted, composeOverrides(facts.root)))) {
      if ((await readIfPresent(join(facts.root, GENERATED_DIR, path))) !== text)
        changes.add(path.replace(/^\w+\/etc\//, ''));
    }
    const message = `The running cluster differs from what the files describe: ${[...changes].join(', ')}.`;
    return verdict(
      changes.size > 0 ? [warn(message, undefined, 'Run `ldk up`.')] : [],
      'The cluster runs what the files describe.',
    );
  },
};

/** What `ldk up` would start now. */
async function describedStack({ record, runtime, signal, ...facts }: Facts): Promise<Stack> {
  if (!record?.launch) throw new Skip('The cluster has not been started.');
  const [config, settings] = [facts.config(), facts.settings()];
  const request = { config, settings, flags: {}, progress: WITHOUT_DOWNLOADS, signal };
  const fitted = await fitStack(request, record, await runtime(), await chooseCatalogs(config, settings));
  return { ...fitted, port: pinnedPort(undefined, settings, config)?.port ?? record.launch.port };
}
