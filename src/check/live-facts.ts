import { asObstacle } from '../cluster/open-runtime.ts';
import type { ClusterStatus } from '../cluster/status.ts';
import { UserError } from '../errors.ts';
import type { Result } from '../trino/trino.ts';
import type { FileFacts } from './facts.ts';
import { once } from './once.ts';
import { Skip } from './rule.ts';

/** Each throws `Skip` when live checks are left out, or the cluster is down. */
export interface LiveFacts {
  /** Of a cluster of which at least one node runs. */
  status(): Promise<ClusterStatus>;
  /** A function that runs one statement, on a cluster that has all its nodes. */
  cluster(): Promise<Ask>;
}

/** A statement for `cleanUp` runs even after Ctrl-C. */
export type Ask = (statement: string, purpose?: 'cleanUp') => Promise<Result>;

/** A source behind a firewall that drops packets would never answer. */
const PATIENCE_MS = 30_000;

export function liveFacts({ root, live, signal, onStatement }: FileFacts): LiveFacts {
  const status = once(async () => {
    if (!live) throw new Skip('Live checks are left out.');
    const { clusterStatus } = await import('../cluster/status.ts');
    const found = await clusterStatus(root, { signal, onStatement }).catch(asObstacle);
    if (found instanceof UserError) throw blocked(found.message);
    if (found.state === 'stopped') throw blocked("This project's cluster is not running.");
    return found;
  });
  const cluster = once(async (): Promise<Ask> => {
    if ((await status()).state !== 'ready') throw blocked("This project's cluster lacks a node.");
    const { connectLocal } = await import('../cluster/connect.ts');
    const { trino } = await connectLocal(root, { signal, onStatement });
    return (statement, purpose) => {
      const patience = AbortSignal.timeout(PATIENCE_MS);
      const session = trino.withSession({ signal: purpose ? patience : AbortSignal.any([signal, patience]) });
      return session.query(statement).catch((error: unknown) => {
        if (!patience.aborted) throw error;
        throw new UserError(`No answer came within ${PATIENCE_MS / 1000} seconds.`, {
          fix: 'Look at `ldk status` and `ldk logs`.',
        });
      });
    };
  });
  return { status, cluster };
}

function blocked(reason: string): Skip {
  return new Skip(reason, { blocked: true, fix: 'Run `ldk up`.' });
}
