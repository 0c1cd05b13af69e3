import { joinSql, type Sql } from '../sql/fragment.ts';
import type { Connection } from './connection.ts';
import { type Address, ConnectionError } from './connection-error.ts';
import { explainFailure } from './explain-failure.ts';
import { oauthTransport } from './oauth.ts';
import type { SignInOptions } from './oauth-grants.ts';
import { type Page, parsePage } from './page.ts';
import { queryLink } from './query-error.ts';
import { newSession, type Session, sessionHeaders, withReply, withSettings } from './session.ts';
import { createTransport, pathOf, type Request, type Transport, type TransportOptions } from './transport.ts';
import type { Result, Row, SessionSettings, Trino } from './trino.ts';
import { decodeColumn, decodeRows } from './values.ts';

interface TrinoOptions
  extends SessionSettings,
    Partial<Omit<Connection, 'timeouts'>>,
    TransportOptions,
    SignInOptions {
  readonly url: string;
  readonly user: string;
  /** Called before each statement is sent. If it throws, the statement is not. */
  readonly onStatement?: ((text: string) => void) | undefined;
}

interface Server extends Address {
  readonly send: Transport;
  readonly onStatement: TrinoOptions['onStatement'];
}

const CANCEL_TIMEOUT_MS = 3000;

export function createTrino(options: TrinoOptions): Trino {
  const { place, credentials, headers, authorities, oauth, onStatement } = options;
  const address = { url: new URL(options.url), place };
  const server = { ...address, credentials, headers, authorities };
  const send = oauth ? oauthTransport(server, oauth, options) : createTransport(server, options);
  const session = withSettings(newSession(options.user, options.roles), options);
  return new Client({ ...address, send, onStatement }, session);
}

class Client implements Trino {
  readonly #server: Server;
  #session: Session;

  constructor(server: Server, session: Session) {
    this.#server = server;
    this.#session = session;
  }

  withSession(settings: SessionSettings): Trino {
    return new Client(this.#server, withSettings(this.#session, settings));
  }

  query(statement: Sql | string): Promise<Result> {
    return wholeResult(this.stream(statement));
  }

  /** Yields each page that has rows, and always the last, so even an empty result has its columns. */
  async *stream(statement: Sql | string): AsyncGenerator<Result> {
    let known: Omit<Result, 'rows'> = { columns: [] };
    for await (const page of this.#pages(joinSql([statement]))) {
      known = {
        ...known,
        ...(page.columns && { columns: page.columns.map(decodeColumn) }),
        ...(page.updateType && { updateType: page.updateType }),
        ...(page.updateCount !== undefined && { updateCount: BigInt(page.updateCount) }),
      };
      if (page.data?.length || !page.nextUri) yield { ...known, rows: decodeRows(page) };
    }
  }

  async *#pages(statement: Sql): AsyncGenerator<Page> {
    const { signal } = this.#session;
    let next: string | undefined;
    try {
      signal?.throwIfAborted();
      this.#server.onStatement?.(statement.text);
      const headers = { ...sessionHeaders(this.#session), 'Content-Type': 'text/plain; charset=utf-8' };
      let page = await this.#fetch({
        method: 'POST',
        path: this.#pathTo('statement'),
        headers,
        body: statement.text,
        signal,
      });
      await this.#session.onAccepted?.(page.id);
      for (;;) {
        next = page.nextUri && pathOf(page.nextUri);
        const { id, stats } = page;
        this.#session.onReply?.({ queryId: id, link: queryLink(this.#server.url, id), stats });
        if (page.error || !next) this.#session.onEnded?.({ stats, queryInfo: () => this.#queryInfo(id) });
        if (page.error) throw explainFailure(page.error, page.id, statement, this.#server);
        yield page;
        if (!next) return;
        page = await this.#fetch({ method: 'GET', path: next, signal });
      }
    } catch (error) {
      throw signal?.aborted ? new DOMException('The statement was cancelled.', 'AbortError') : error;
    } finally {
      if (next) await this.#cancel(next);
    }
  }

  async #fetch(request: Request): Promise<Page> {
    const reply = await this.#server.send(request);
    const page = parsePage(reply.body);
    if (!page) throw new ConnectionError(this.#server, 'notTrino', 'gave an answer that is not from Trino');
    this.#session = withReply(this.#session, reply);
    return page;
  }

  async #queryInfo(id: string): Promise<string> {
    const { signal } = this.#session;
    const [path, headers] = [this.#pathTo(`query/${encodeURIComponent(id)}`), sessionHeaders(this.#session)];
    return (await this.#server.send({ method: 'GET', path, headers, signal })).body;
  }

  #pathTo(resource: string): string {
    return `${this.#server.url.pathname.replace(/\/+$/, '')}/v1/${resource}`;
  }

  /** A failure here must not hide why the statement ended, and Trino drops an unpolled statement by itself. */
  async #cancel(path: string): Promise<void> {
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
    await this.#server.send({ method: 'DELETE', path, signal }).catch(() => {});
  }
}

export async function wholeResult(stream: AsyncIterable<Result>): Promise<Result> {
  const pages: (readonly Row[])[] = [];
  let last: Result = { columns: [], rows: [] };
  for await (last of stream) pages.push(last.rows);
  return { ...last, rows: pages.flat() };
}
