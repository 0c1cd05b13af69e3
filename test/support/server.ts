import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { openBackend } from '../../src/serve/backend.ts';
import { type HttpOptions, listenHttp } from '../../src/serve/http/server.ts';
import { expectDocumented } from './openapi.ts';
import type { TestProject } from './project-folder.ts';
import { sharedTrino } from './shared-cluster.ts';

/** The HTTP server in this process, on a free port. `stop` fails if it met a bug. */
export async function startServer(root: string, options: Partial<HttpOptions> = {}) {
  const backend = options.backend ?? openBackend(await loadConfig(root), 'prod');
  const bugs: unknown[] = [];
  const reportBug = (error: unknown) => void bugs.push(error);
  const server = await listenHttp({ host: '127.0.0.1', port: 0, reportBug, ...options, backend });
  return {
    ...clientOf(server.url),
    backend,
    /** Leaves the backend open. */
    close: server.close,
    async stop() {
      await backend.close();
      await server.close();
      expect(bugs).toEqual([]);
    },
  };
}

/** The built `ldk serve`, on free ports, with what it announced. `stop` is Ctrl-C, and gives how it ended. */
export async function spawnServer(project: TestProject, ...args: string[]) {
  const child = project.spawn('serve', '--json', '--port', '0', ...args);
  const failed = child.then(({ stderr }) => Promise.reject(new Error(`ldk serve ended:\n${stderr}`)));
  const [line] = await Promise.race([once(createInterface(child.stdout), 'line'), failed]);
  const announced = JSON.parse(line);
  return {
    ...announced,
    ...clientOf(announced.url),
    async stop() {
      child.kill('SIGINT');
      const { exitCode, stderr } = await child;
      return { exitCode, stderr };
    },
  };
}

/** Checks each response against the OpenAPI file. A path without a leading `/` is under /api/v1/query/. */
function clientOf(url: string) {
  const send = async (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) => {
    const address = new URL(path, `${url}/api/v1/query/`);
    const sent = body === undefined || typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(address, { method, body: sent, headers, redirect: 'manual' });
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString();
    expectDocumented(method, address.pathname, response, text);
    const json = response.headers.get('content-type')?.startsWith('application/json') && JSON.parse(text);
    return { status: response.status, headers: response.headers, bytes, text, json };
  };
  return {
    url,
    send,
    get: (path: string, headers?: Record<string, string>) => send('GET', path, undefined, headers),
    post: (path: string, body: unknown, headers?: Record<string, string>) =>
      send('POST', path, body, headers),
    graphql: (query: string, variables?: object) => send('POST', 'semantic/graphql', { query, variables }),
  };
}

/** A query that would take hours, and a way to ask Trino what became of it. */
export function endlessQuery() {
  const mark = randomUUID();
  const fate = async () => {
    const query = `SELECT coalesce(error_code, state) FROM system.runtime.queries WHERE source = 'ldk-serve' AND query LIKE '%${mark}%'`;
    return (await sharedTrino().query(query)).rows[0]?.[0];
  };
  return { sql: `SELECT sum(n % 7), '${mark}' FROM TABLE(sequence(1, 1000000000000)) t (n)`, fate };
}
