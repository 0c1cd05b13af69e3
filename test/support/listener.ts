import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { isFree } from '../../src/cluster/ports.ts';

/** An HTTP server on a free loopback port, closed when the test ends. Returns the port. */
export async function listen(handler: RequestListener) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return (server.address() as AddressInfo).port;
}

/** Nothing listens here, and unlike a port that was just closed, the system never hands it to another test. */
export const CLOSED_PORT = 1;

const promised = new Set<number>();

/** For a server that starts later: below the ports that the system hands out meanwhile, from 32768 up. */
export async function freePort(): Promise<number> {
  const port = randomInt(20_000, 32_768);
  if (promised.has(port)) return freePort();
  promised.add(port);
  return (await isFree(port)) ? port : freePort();
}
