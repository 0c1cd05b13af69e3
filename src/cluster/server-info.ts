import { get } from 'node:http';
import { json } from 'node:stream/consumers';

const DEADLINE_MS = 5_000;

export interface ServerInfo {
  readonly environment: string;
  readonly version: string;
  readonly starting: boolean;
}

interface Reply {
  readonly environment?: unknown;
  readonly nodeVersion?: { readonly version?: unknown };
  readonly starting?: unknown;
}

export function localUrl(port: number): string {
  return `http://127.0.0.1:${port}`;
}

/** What the Trino on a loopback port says of itself, or undefined if no Trino answers there. */
export async function serverInfo(
  port: number,
  deadlineMs: number = DEADLINE_MS,
): Promise<ServerInfo | undefined> {
  const reply = await new Promise<Reply | undefined>((resolve) => {
    const options = { agent: false, signal: AbortSignal.timeout(deadlineMs) };
    const noAnswer = (): void => resolve(undefined);
    get(`${localUrl(port)}/v1/info`, options, (response) => {
      (json(response) as Promise<Reply>).then(resolve, noAnswer);
    }).on('error', noAnswer);
  });
  if (typeof reply?.environment !== 'string') return undefined;
  return {
    environment: reply.environment,
    version: String(reply.nodeVersion?.version),
    starting: reply.starting === true,
  };
}
