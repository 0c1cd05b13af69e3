import { get } from 'node:http';
import { Agent } from 'node:https';
import { json } from 'node:stream/consumers';
import { type Access, accessHeaders } from '../../core/trino/connection.ts';
import { isIdOf, LOCAL_USER, type Stack } from '../render/stack.ts';

const DEADLINE_MS = 5_000;

/** How a client reaches a coordinator on this machine. */
export type Endpoint = Pick<Stack, 'port' | 'login'>;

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

export function localUrl({ port, login }: Endpoint): string {
  return `${login ? 'https' : 'http'}://127.0.0.1:${port}`;
}

/** Only the cluster's own certificate is trusted, so whatever else has taken the port never sees the password. */
export function localAccess({ login }: Endpoint): Access {
  if (!login) return {};
  const credentials = { method: 'basic', user: LOCAL_USER, password: login.password } as const;
  return { credentials, authorities: login.certificate };
}

/** What the Trino on a loopback port says of itself, or undefined if no Trino answers there. */
export async function serverInfo(
  endpoint: Endpoint,
  deadlineMs: number = DEADLINE_MS,
): Promise<ServerInfo | undefined> {
  const reply = await getJson<Reply>(endpoint, '/v1/info', deadlineMs);
  if (typeof reply?.environment !== 'string') return undefined;
  return {
    environment: reply.environment,
    version: String(reply.nodeVersion?.version),
    starting: reply.starting === true,
  };
}

/** What the coordinator last heard of a node, while it still remembers it. */
export async function announcedNode(
  endpoint: Endpoint,
  environment: string,
  node: string,
): Promise<{ id: string; port: string } | undefined> {
  const reply = await getJson<Announcements>(endpoint, '/v1/service', DEADLINE_MS);
  if (reply?.environment !== environment) return undefined;
  const { nodeId, properties } = reply.services?.find((service) => isIdOf(node, service.nodeId)) ?? {};
  return nodeId && properties?.http ? { id: nodeId, port: new URL(properties.http).port } : undefined;
}

function getJson<T>(endpoint: Endpoint, path: string, deadlineMs: number): Promise<T | undefined> {
  const access = localAccess(endpoint);
  return new Promise((resolve) => {
    const options = {
      agent: endpoint.login ? new Agent({ ca: access.authorities, rejectUnauthorized: true }) : false,
      signal: AbortSignal.timeout(deadlineMs),
      headers: { ...accessHeaders(access), 'X-Trino-User': LOCAL_USER },
    };
    const noAnswer = (): void => resolve(undefined);
    get(localUrl(endpoint) + path, options, (response) => {
      (json(response) as Promise<T>).then(resolve, noAnswer);
    }).on('error', noAnswer);
  });
}
