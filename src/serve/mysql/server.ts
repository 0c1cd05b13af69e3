import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Config } from '../../project/config/config.ts';
import type { BugReporter } from '../failure.ts';
import { loadIdentity } from './certificate.ts';
import { Channel } from './channel.ts';
import { Connection, type Host, type Sources } from './connection.ts';
import { describeError, WireError } from './errors.ts';
import { errorPacket } from './replies.ts';
import { IDLE_SECONDS } from './variables.ts';

const MAX_CONNECTIONS = 100;
const HANDSHAKE_MS = 10_000;

export interface MysqlOptions {
  readonly backend: Sources & { readonly config: Pick<Config, 'root'> };
  readonly host: string;
  /** 0: any that is free. */
  readonly port: number;
  readonly token?: string | undefined;
  readonly reportBug: BugReporter;
  /** How long a client has to log in. */
  readonly handshakeMs?: number;
}

interface MysqlServer {
  readonly port: number;
  readonly certificatePath: string;
  /** Cuts off the clients, which cancels their queries. */
  close(): Promise<void>;
}

/** Serves the semantic layer over the MySQL protocol. A port that cannot be had rejects with the system's error. */
export async function listenMysql(options: MysqlOptions): Promise<MysqlServer> {
  const { backend, token, reportBug, handshakeMs = HANDSHAKE_MS } = options;
  const { tls, certificatePath } = await loadIdentity(backend.config.root, options.host);
  const connections = new Map<number, Connection>();
  const host: Host = { source: backend, tls, token, reportBug, handshakeMs, kill: killer(connections) };
  let lastId = 0;
  const server = createServer({ noDelay: true, keepAlive: true }, (socket) => {
    const channel = new Channel(socket);
    if (connections.size >= MAX_CONNECTIONS)
      return channel.end(errorPacket(describeError(tooMany(), reportBug)));
    const id = ++lastId;
    const connection = new Connection(channel, id, host);
    connections.set(id, connection);
    channel.closed.addEventListener('abort', () => connections.delete(id));
    socket.setTimeout(IDLE_SECONDS * 1000, () => connection.destroy());
    void connection.serve();
  });
  // Those that are being turned away hold a socket too, for a moment.
  server.maxConnections = 2 * MAX_CONNECTIONS;
  await once(server.listen(options.port, options.host), 'listening');
  server.on('error', reportBug);
  return {
    port: (server.address() as AddressInfo).port,
    certificatePath,
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      for (const connection of connections.values()) connection.destroy();
      await closed;
    },
  };
}

function killer(connections: ReadonlyMap<number, Connection>): Host['kill'] {
  return (id, what) => {
    const connection = connections.get(id);
    if (!connection)
      throw new WireError('unknown-connection', `There is no connection ${id}.`, 'It may have ended.');
    if (what === 'QUERY') connection.interrupt();
    else connection.destroy();
  };
}

function tooMany(): WireError {
  return new WireError(
    'too-many-connections',
    `This server already has ${MAX_CONNECTIONS} connections.`,
    'Close some.',
  );
}
