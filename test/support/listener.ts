import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { sparePort } from '../../src/cluster/ports.ts';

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

const promised: number[] = [];

/** For a server that the test starts later. */
export async function freePort() {
  const port = await sparePort(promised);
  promised.push(port);
  return port;
}
