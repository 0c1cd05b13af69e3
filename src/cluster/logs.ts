import { createInterface } from 'node:readline';
import { UserError } from '../core/errors.ts';
import { didYouMean } from '../core/words.ts';
import { readKeptLogs } from './kept-logs.ts';
import { clusterMask } from './login/cluster-mask.ts';
import { reopenRuntime } from './open-runtime.ts';
import { type ClusterRecord, findRecord } from './record.ts';
import type { Runtime } from './runtime.ts';

interface LogRequest {
  /** Every node when undefined. */
  readonly node: string | undefined;
  readonly follow: boolean;
  /** How many of each node's earlier lines to give. All when undefined. */
  readonly tail: number | undefined;
  readonly signal: AbortSignal;
}

type LineSink = (node: string, line: string) => Promise<void>;

/** Gives each node's log so far, one after another, and then with `follow` new lines as they come. */
export async function readLogs(root: string, request: LogRequest, sink: LineSink): Promise<void> {
  const record = await findRecord(root);
  const runtime = record?.launch && (await reopenRuntime(record.launch, root, record.projectId));
  const names = (await runtime?.nodes())?.map(({ name }) => name) ?? [];
  if (!runtime || names.length === 0) return giveKeptLogs(record, request, sink);
  const mask = await clusterMask(root);
  const emit: LineSink = (node, line) => sink(node, mask(line));
  const given = new Map<string, number>();
  for (const node of chooseNodes(names, request.node))
    given.set(node, await giveLog(node, await runtime.log(node), request, emit));
  if (!request.follow) return;
  await Promise.all([...given].map(([node, skip]) => follow(runtime, node, skip, request.signal, emit)));
}

async function giveKeptLogs(
  record: ClusterRecord | undefined,
  request: LogRequest,
  sink: LineSink,
): Promise<void> {
  const logs = record ? await readKeptLogs(record) : {};
  if (Object.keys(logs).length === 0) {
    throw new UserError("This project's cluster is not running, and has left no logs.", {
      code: 'cluster-not-running',
      fix: 'Run `ldk up`.',
    });
  }
  for (const node of chooseNodes(Object.keys(logs), request.node))
    await giveLog(node, logs[node] ?? '', request, sink);
}

/** Returns how many lines it has. */
async function giveLog(
  node: string,
  log: string,
  { tail = Infinity }: LogRequest,
  sink: LineSink,
): Promise<number> {
  const lines = log.split('\n').slice(0, -1);
  for (const line of lines.slice(Math.max(0, lines.length - tail))) await sink(node, line);
  return lines.length;
}

function chooseNodes(names: readonly string[], wanted: string | undefined): readonly string[] {
  if (wanted === undefined) return names;
  if (names.includes(wanted)) return [wanted];
  throw new UserError(`There is no node ${wanted}.`, {
    code: 'not-found',
    fix: `${didYouMean(wanted, names)}The nodes are ${names.join(', ')}.`,
    exitCode: 2,
  });
}

async function follow(
  runtime: Runtime,
  node: string,
  skip: number,
  signal: AbortSignal,
  emit: LineSink,
): Promise<void> {
  let seen = 0;
  for await (const line of createInterface({
    input: await runtime.followLog(node, signal),
    crlfDelay: Infinity,
  })) {
    if (++seen > skip) await emit(node, line);
  }
  signal.throwIfAborted();
}
