import type { Step } from '../../core/progress.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import { ConnectionError } from '../../core/trino/connection-error.ts';
import { QueryError } from '../../core/trino/query-error.ts';
import type { Row } from '../../core/trino/trino.ts';
import type { LocalCluster } from '../connect.ts';
import { isHosted } from '../render/catalogs.ts';
import { COORDINATOR, environmentName, isIdOf, nodesOf, type Stack, workersOf } from '../render/stack.ts';
import { STARTED_LINE } from '../render/versions.ts';
import { SERVICES, serverNamed } from '../services/services.ts';
import { catalogAnswers } from './catalog-probe.ts';
import { serverInfo } from './server-info.ts';
import { type Attempt, type Watch, watchUntil } from './watch.ts';

export const ACTIVE_WORKERS =
  "SELECT node_id FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'";
/** Each node serves its own part of this table, in which it lists at least this very query. */
export const NODES_AT_WORK = 'SELECT node_id FROM system.runtime.tasks';
const CATALOG_OF_EACH_SCHEMA = 'SELECT table_catalog FROM system.jdbc.schemas';
/** A query sent to a worker that has just gone would hang for minutes. */
const QUERY_TIMEOUT_MS = 10_000;

interface ReadinessCheck extends Watch {
  readonly cluster: LocalCluster;
  readonly stack: Stack;
  /** The nodes that have just been started. */
  readonly started: readonly string[];
  /** Whether these very nodes have passed the gates before. */
  readonly wasReady?: boolean;
  /** Whether that is then enough. */
  readonly trustsNodes?: boolean | undefined;
}

type Gate = (check: ReadinessCheck, step: Step, signal: AbortSignal) => Promise<Attempt>;

/** Returns once every expected worker has run a query and every catalog has answered. */
export async function waitUntilReady(check: ReadinessCheck): Promise<void> {
  const pass = (title: string, gate: Gate): Promise<void> =>
    check.progress.step(title, (step) => watchUntil(check, (signal) => gate(check, step, signal)));
  if (check.wasReady && (check.trustsNodes || (await stillAnswers(check)))) return;
  for (const service of SERVICES) {
    const servers = check.started.filter((name) => serverNamed(name)?.service === service);
    if (servers.length > 0)
      await pass(`${service.title} answers`, () => haveLogged(check, servers, service.readyLine));
  }
  await pass('Coordinator answers', coordinatorAnswers);
  if (check.stack.workers > 0) await pass('Workers join', workersJoin);
  await pass('Every node runs a query', nodesWork);
  await pass('Catalogs answer', catalogsAnswer);
}

/** A glance at what can change while the nodes live. If anything is amiss, the gates say what. */
async function stillAnswers(check: ReadinessCheck): Promise<boolean> {
  const [workers, schemas] = await Promise.all(
    [ACTIVE_WORKERS, CATALOG_OF_EACH_SCHEMA].map((statement) => probe(check, statement, check.signal)),
  );
  const answered = new Set(schemas?.flat());
  return (
    workers?.length === check.stack.workers &&
    check.catalogs.every(({ catalog }) => answered.has(catalog.name))
  );
}

async function haveLogged(
  { runtime }: ReadinessCheck,
  nodes: readonly string[],
  line: string,
): Promise<Attempt> {
  for (const node of nodes) {
    if (!(await runtime.log(node)).includes(line)) return { node, reason: 'is still starting' };
  }
  return 'passed';
}

async function coordinatorAnswers(check: ReadinessCheck, step: Step, signal: AbortSignal): Promise<Attempt> {
  const info = await serverInfo(check.stack);
  const waiting = (reason: string): Attempt => ({ node: COORDINATOR, reason });
  step.update(info ? 'loading catalogs' : 'starting');
  if (!info) return waiting('does not answer');
  if (info.environment !== environmentName(check.stack.projectId))
    return waiting('is hidden by another Trino on its port');
  if (info.starting) return waiting('is still starting');
  step.update('SELECT 1');
  const [answer] = await Promise.all(
    ['SELECT 1', ...warmUps(check)].map((text) => probe(check, text, signal)),
  );
  return answer ? 'passed' : waiting('does not run SELECT 1');
}

/** No query runs until Trino's timers find a worker, but EXPLAIN plans at once, which loads the planner meanwhile. */
function warmUps({ stack: { workers, catalogs }, started }: ReadinessCheck): string[] {
  const hosted = catalogs.find(isHosted);
  if (workers === 0 || !hosted || !started.includes(COORDINATOR)) return [];
  return [
    `EXPLAIN SELECT schema_name, count(*) FROM ${quoteIdentifier(hosted.name)}.information_schema.schemata
JOIN system.runtime.tasks ON schema_name = node_id GROUP BY 1 ORDER BY 2`,
  ];
}

async function workersJoin(check: ReadinessCheck, step: Step, signal: AbortSignal): Promise<Attempt> {
  const { stack, started } = check;
  const workers = workersOf(stack);
  const active = (await probe(check, ACTIVE_WORKERS, signal))?.flat() ?? [];
  step.update(`workers ${active.length}/${stack.workers}`);
  if (active.length !== stack.workers) {
    const missing = workers.find((name) => !active.some((id) => isIdOf(name, id)));
    return missing
      ? { node: missing, reason: 'has not joined the cluster' }
      : { node: COORDINATOR, reason: 'lists too many workers' };
  }
  // The coordinator lists a restarted worker as active from its earlier life.
  return haveLogged(
    check,
    workers.filter((name) => started.includes(name)),
    STARTED_LINE,
  );
}

async function nodesWork(check: ReadinessCheck, step: Step, signal: AbortSignal): Promise<Attempt> {
  const nodes = nodesOf(check.stack);
  // While a dead worker is listed beside its successor, the query would only hang.
  const joined = check.stack.workers === 0 ? 'passed' : await workersJoin(check, step, signal);
  if (joined !== 'passed') return joined;
  const working = [...new Set((await probe(check, NODES_AT_WORK, signal))?.flat())];
  step.update(`nodes ${working.length}/${nodes.length}`);
  if (working.length === nodes.length) return 'passed';
  const idle = nodes.findLast(({ name }) => !working.some((id) => isIdOf(name, id)));
  return { node: idle?.name ?? COORDINATOR, reason: 'takes no part in a query' };
}

async function catalogsAnswer(check: ReadinessCheck, step: Step, signal: AbortSignal): Promise<Attempt> {
  let answered = 0;
  await Promise.all(
    check.catalogs.map(async (setting) => {
      if (await catalogAnswers(check, setting, signal)) answered += 1;
      step.update(`catalogs ${answered}/${check.catalogs.length}`);
    }),
  );
  return answered === check.catalogs.length
    ? 'passed'
    : { node: COORDINATOR, reason: 'finds no node for a catalog' };
}

/** The rows, or undefined from a cluster that is not ready to give them. */
async function probe(
  { cluster }: ReadinessCheck,
  statement: string,
  signal: AbortSignal,
): Promise<readonly Row[] | undefined> {
  const timeout = AbortSignal.timeout(QUERY_TIMEOUT_MS);
  try {
    return (await cluster.trino.withSession({ signal: AbortSignal.any([signal, timeout]) }).query(statement))
      .rows;
  } catch (error) {
    if (timeout.aborted || error instanceof QueryError || error instanceof ConnectionError) return undefined;
    throw error;
  }
}
