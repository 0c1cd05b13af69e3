import { setMaxListeners } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectionError } from './connection-error.ts';

export interface Timeouts {
  readonly connectMs: number;
  readonly requestMs: number;
  /** How long a busy or briefly broken server is asked again. */
  readonly retryMs: number;
}

export interface Request {
  readonly method: 'POST' | 'GET' | 'DELETE';
  readonly path: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal | undefined;
}

export interface Reply {
  readonly status: number;
  /** By lower-case name. */
  readonly headers: NodeJS.Dict<string[]>;
  readonly body: string;
}

/** Sends a request to one server and gives its successful reply. The only code that knows about sockets. */
export type Transport = (request: Request) => Promise<Reply>;

interface Server {
  readonly url: URL;
  readonly agent: Agent;
  readonly timeouts: Timeouts;
}

/** A connection that broke in a way that another try may mend. */
interface Dropped {
  readonly dropped: Error;
}

const DEFAULT_TIMEOUTS: Timeouts = { connectMs: 10_000, requestMs: 60_000, retryMs: 10_000 };
const BUSY_STATUSES: ReadonlySet<number> = new Set([429, 502, 503, 504]);
const DROPPED_CODES: ReadonlySet<string | undefined> = new Set(['ECONNRESET', 'EPIPE']);
/** Prepared statements travel in headers. */
const MAX_HEADER_BYTES = 4 * 1024 * 1024;

export function createTransport(url: URL, timeouts: Partial<Timeouts> = {}): Transport {
  const server = {
    url,
    agent: new Agent({ keepAlive: true }),
    timeouts: { ...DEFAULT_TIMEOUTS, ...timeouts },
  };
  return (message) => sendWithRetries(server, message);
}

/**
 * Repeating a request never runs a statement twice: a POST only registers it, the first GET starts it,
 * and a repeated GET replays its page.
 */
async function sendWithRetries(server: Server, message: Request): Promise<Reply> {
  let giveUpAt: number | undefined;
  for (let attempt = 0; ; attempt++) {
    const outcome = await send(server, message);
    if ('status' in outcome && outcome.status < 300) return outcome;
    giveUpAt ??= performance.now() + server.timeouts.retryMs;
    const waitMs = retryDelayMs(outcome, attempt);
    if (performance.now() + waitMs > giveUpAt) throw failure(server.url, outcome);
    await sleep(waitMs, undefined, { signal: message.signal });
  }
}

function retryDelayMs(outcome: Reply | Dropped, attempt: number): number {
  const backOffMs = Math.min(50 * 2 ** attempt, 1000);
  if ('dropped' in outcome) return backOffMs;
  if (!BUSY_STATUSES.has(outcome.status)) return Number.POSITIVE_INFINITY;
  return Math.max(backOffMs, Number(outcome.headers['retry-after']?.[0]) * 1000 || 0);
}

function failure(url: URL, outcome: Reply | Dropped): ConnectionError {
  if ('dropped' in outcome) return new ConnectionError(url, 'keeps closing the connection', outcome.dropped);
  const said = outcome.body
    .replace(/<[^<>]*>/g, ' ')
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, 200);
  return new ConnectionError(url, `answered with HTTP ${outcome.status}${said ? ` (${said})` : ''}`);
}

async function send({ url, agent, timeouts }: Server, message: Request): Promise<Reply | Dropped> {
  const { method, path, headers, body, signal } = message;
  // Any number of statements may share one signal, which Node would take for a leak.
  if (signal) setMaxListeners(0, signal);
  const outgoing = request(url, { method, path, headers, agent, signal, maxHeaderSize: MAX_HEADER_BYTES });
  let expired: ConnectionError | undefined;
  // Unlike a socket's own time-out, a timer keeps the process alive and also ends a reply that trickles.
  const deadline = (ms: number, problem: string): NodeJS.Timeout =>
    setTimeout(() => {
      expired = new ConnectionError(url, `${problem} within ${ms / 1000} s`);
      outgoing.destroy(expired);
    }, ms);
  const connecting = deadline(timeouts.connectMs, 'did not accept a connection');
  const answering = deadline(timeouts.requestMs, 'did not answer');
  outgoing.once('socket', (socket) => {
    if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
    else clearTimeout(connecting);
  });
  try {
    const incoming = await new Promise<IncomingMessage>((resolve, reject) => {
      outgoing.on('response', resolve).on('error', reject).end(body);
    });
    return {
      status: incoming.statusCode ?? 0,
      headers: incoming.headersDistinct,
      body: await text(incoming),
    };
  } catch (error) {
    if (expired) throw expired;
    const { code, message: reason } = error as NodeJS.ErrnoException;
    // A first contact that is cut off means that no server is there yet, which callers want to hear at once.
    const wasAnswering = outgoing.reusedSocket || method === 'GET';
    if (DROPPED_CODES.has(code) && wasAnswering) return { dropped: error as Error };
    throw new ConnectionError(url, `cannot be reached (${code ?? reason})`, error);
  } finally {
    clearTimeout(connecting);
    clearTimeout(answering);
  }
}
