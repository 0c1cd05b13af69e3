import type { ClusterStatus } from '../../cluster/status.ts';
import { asUserError, UserError } from '../../core/errors.ts';
import { guardedTrino } from '../../core/trino/guarded-trino.ts';
import { SIGN_IN_MS } from '../../core/trino/oauth-grants.ts';
import type { Result, Trino } from '../../core/trino/trino.ts';
import { gatewayConnection } from '../../project/connections/gateway-connection.ts';
import type { FileFacts } from './facts.ts';
import { once } from './once.ts';
import { Skip } from './rule.ts';

/** Each throws `Skip` when live checks are left out, or the cluster is down. */
export interface LiveFacts {
  /** Of a cluster of which at least one node runs. */
  status(): Promise<ClusterStatus>;
  /** A function that runs one statement, on a cluster that has all its nodes. */
  cluster(): Promise<Ask>;
  /** The same, but it throws why a gateway's cluster does not answer, for the one rule that reports it. */
  reach(): Promise<Ask>;
}

/** A statement for `cleanUp` runs even after Ctrl-C. */
interface Ask {
  (statement: string, purpose?: 'cleanUp'): Promise<Result>;
  /** For code that needs a session of its own. Only Ctrl-C ends its statements. */
  readonly trino: Trino;
}

/** A source behind a firewall that drops packets would never answer. */
const TIMEOUT_MS = 30_000;
/** Well within that, so that a busy server is reported as one. */
const RETRY_MS = 10_000;

export function liveFacts(facts: FileFacts): LiveFacts {
  const { live, signal, onStatement, gateway } = facts;
  const { root } = facts.elsewhere ?? facts;
  const status = once(async () => {
    if (!live) throw new Skip('Live checks are left out.');
    const { clusterStatus } = await import('../../cluster/status.ts');
    const found = await clusterStatus(root, { signal, onStatement }).catch(asUserError);
    if (found instanceof UserError) throw blocked(found.message);
    if (found.state === 'stopped') throw blocked("This project's cluster is not running.");
    return found;
  });
  const local = once(async (): Promise<Ask> => {
    if ((await status()).state !== 'ready') throw blocked("This project's cluster lacks a node.");
    const { connectLocal } = await import('../../cluster/connect.ts');
    const { trino } = await connectLocal(root, { signal, onStatement });
    return asker(trino, signal, 'Look at `ldk status` and `ldk logs`.');
  });
  if (gateway === undefined) return { status, cluster: local, reach: local };
  const reach = once(() => reachGateway(facts));
  const cluster = (): Promise<Ask> =>
    reach().catch((error: unknown) => {
      throw error instanceof UserError
        ? new Skip("The gateway's cluster cannot be asked.", { blocked: true })
        : error;
    });
  return { status, cluster, reach };
}

async function reachGateway({ live, config, signal, onStatement, onSignIn }: FileFacts): Promise<Ask> {
  if (!live) throw new Skip('Live checks are left out.');
  const { createTrino } = await import('../../core/trino/client.ts');
  const connection = gatewayConnection(config());
  const trino = createTrino({ ...connection, onStatement, onSignIn, timeouts: { retryMs: RETRY_MS } });
  const guarded = guardedTrino(trino, async (culprit) => {
    throw new Skip(`It would send the gateway ${culprit}, which may write.`, {
      fix: 'Run `ldk check` on the local cluster.',
    });
  });
  const fix = 'The cluster may be busy. Run the check again later.';
  await asker(guarded, signal, fix, TIMEOUT_MS + (connection.oauth ? SIGN_IN_MS : 0))('SELECT 1');
  return asker(guarded, signal, fix);
}

function asker(trino: Trino, signal: AbortSignal, fix: string, timeoutMs: number = TIMEOUT_MS): Ask {
  const ask = (statement: string, purpose?: 'cleanUp'): Promise<Result> => {
    const timeout = AbortSignal.timeout(timeoutMs);
    const session = trino.withSession({ signal: purpose ? timeout : AbortSignal.any([signal, timeout]) });
    return session.query(statement).catch((error: unknown) => {
      if (!timeout.aborted) throw error;
      throw new UserError(`No answer came within ${timeoutMs / 1000} seconds.`, { code: 'timeout', fix });
    });
  };
  return Object.assign(ask, { trino: trino.withSession({ signal }) });
}

function blocked(reason: string): Skip {
  return new Skip(reason, { blocked: true, fix: 'Run `ldk up`.' });
}
