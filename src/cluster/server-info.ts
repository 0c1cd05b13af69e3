import { get } from 'node:http';
import { json } from 'node:stream/consumers';
import { isIdOf } from '../stack/stack.ts';

const DEADLINE_MS = 5_000;

interface ServerInfo {
  readonly environment: string;
  readonly version: string;
  readonly starting: boolean;
}

interface Reply {
  readonly environment?: unknown;
  readonly nodeVersion?: { readonly version?: unknown };
  readonly starting?: unknown;
}

interface Announcements {
  readonly environment?: unknown;
  readonly services?: readonly { readonly nodeId: string; readonly properties: { readonly http?: string } }[];
}

export function localUrl(port: number): string {
  return `http://127.0.0.1:${port}`;
}

/** What the Trino on a loopback port says of itself, or undefined if no Trino answers there. */
export async function serverInfo(
  port: number,
  deadlineMs: number = DEADLINE_MS,
): Promise<ServerInfo | undefined> {
  const reply = await getJson<Reply>(port, '/v1/info', deadlineMs);
  if (typeof reply?.environment !== 'string') return undefined;
  return {
    environment: reply.environment,
    version: String(reply.nodeVersion?.version),
    starting: reply.starting === true,
  };
}

/** What the coordinator on `port` last heard of a node, while it still remembers it. */
export async function announcedNode(
  port: number,
  environment: string,
  node: string,
): Promise<{ id: string; port: string } | undefined> {
  const reply = await getJson<Announcements>(port, '/v1/service', DEADLINE_MS);
  if (reply?.environment !== environment) return undefined;
  const { nodeId, properties } = reply.services?.find((service) => isIdOf(node, service.nodeId)) ?? {};
  return nodeId && properties?.http ? { id: nodeId, port: new URL(properties.http).port } : undefined;
}

function getJson<T>(port: number, path: string, deadlineMs: number): Promise<T | undefined> {
  return new Promise((resolve) => {
    const options = {
      agent: false,
      signal: AbortSignal.timeout(deadlineMs),
      headers: { 'X-Trino-User': 'ldk' },
    };
    const noAnswer = (): void => resolve(undefined);
    get(localUrl(port) + path, options, (response) => {
      (json(response) as Promise<T>).then(resolve, noAnswer);
    }).on('error', noAnswer);
  });
}
