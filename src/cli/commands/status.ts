import { type ClusterStatus, clusterStatus, type NodeStatus } from '../../cluster/status.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import type { CommandContext, Declaration, Outcome } from '../command.ts';
import { connectOptions } from '../connect.ts';
import { paint } from '../terminal/colour.ts';

export const declaration = {
  usage: 'status',
  summary: 'Show the cluster and its nodes; exits 1 unless it is ready',
} as const satisfies Declaration;

const COLOURS = { ready: 'green', starting: 'yellow', degraded: 'red', stopped: 'yellow' } as const;

export async function run(context: CommandContext): Promise<Outcome> {
  const status = await clusterStatus(findProjectRoot(context.dir), connectOptions(context));
  return { text: describe(status), json: status, failed: status.state !== 'ready' };
}

function describe({ state, runtime, version, url, workers, catalogs, nodes }: ClusterStatus): string {
  const rows: [string, string | undefined][] = [
    ['Cluster', paint(COLOURS[state], state)],
    ['Trino', runtime && `${version} (${runtime})`],
    ['Address', url],
    ['Workers', workers && `${workers.active}/${workers.expected} active`],
    ['Catalogs', catalogs?.join(', ')],
    ...nodes.map((node): [string, string] => [node.name, describeNode(node)]),
  ];
  const width = Math.max(...rows.map(([label]) => label.length), 11) + 2;
  const fix = nodes.find(({ problem }) => problem)?.problem?.fix ?? 'Run `ldk up`.';
  return [
    ...rows.filter(([, value]) => value).map(([label, value]) => `${label.padEnd(width)}${value}`),
    ...(state === 'ready' || state === 'starting' ? [] : ['', fix]),
  ].join('\n');
}

function describeNode({ handle, problem }: NodeStatus): string {
  return problem ? paint('red', problem.message) : `running (${handle})`;
}
