import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import type { Access } from '../access.ts';
import type { Backend } from '../backend.ts';
import type { BugReporter } from '../failure.ts';
import { followFacts } from '../follow-facts.ts';
import { Statements } from '../statements.ts';
import { createApp } from './app.ts';

/** Under the minute after which many clients and proxies give up. */
const MAX_WAIT_MS = 55_000;
/** Longer than clients keep an idle connection, so that none is closed just as it is used again. */
const KEEP_ALIVE_MS = 120_000;
/** For the last responses to leave, when the server stops. */
const GRACE_MS = 200;

export interface HttpOptions extends Access {
  readonly backend: Backend;
  /** 0: any that is free. */
  readonly port: number;
  readonly reportBug: BugReporter;
  readonly maxWaitMs?: number | undefined;
}

interface HttpServer {
  /** Where this machine's own clients find it. */
  readonly url: string;
  close(): Promise<void>;
}

/** Serves REST, GraphQL and the web page. A port that cannot be had rejects with the system's error. */
export async function listenHttp(options: HttpOptions): Promise<HttpServer> {
  const { backend, host, port, reportBug, maxWaitMs = MAX_WAIT_MS } = options;
  const statements = new Statements(backend, reportBug);
  const app = createApp({ backend, statements, facts: followFacts(backend), maxWaitMs, reportBug }, options);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, getRequestListener(app.fetch));
  await once(server.listen(port, host), 'listening');
  server.on('error', reportBug);
  return {
    url: `http://${urlHost(host)}:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await closed;
      clearTimeout(cutOff);
    },
  };
}

function urlHost(host: string): string {
  if (host === '0.0.0.0' || host === '::') return '127.0.0.1';
  return isIPv6(host) ? `[${host}]` : host;
}
