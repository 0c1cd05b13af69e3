import type { Client } from 'pg';
import { UserError } from '../../core/errors.ts';
import { quoteIdentifier } from '../../core/sql/quote.ts';
import type { PostgresLocation } from '../../project/config/state-location.ts';
import type { Run } from './sql-state.ts';

const ANSWER_MS = 20_000;
/** The server ends the session of a machine that has been silent for 45 s, and so frees its lock. */
const SETTINGS =
  'SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET tcp_user_timeout = 45000';

/**
 * One connection, opened on first use and never again. A lock lives and dies with its connection, so a writer
 * that has lost the lock cannot write state either.
 */
export class PostgresSession {
  readonly #location: PostgresLocation;
  readonly #name: string;
  readonly #broken = new AbortController();
  #client: Promise<Client> | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  /** `name` is what other sessions see of this one. */
  constructor(location: PostgresLocation, name = 'ldk') {
    this.#location = location;
    this.#name = name;
  }

  /** Aborted when the connection breaks. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  /** Runs `work` after all earlier work, with the connection to itself. */
  use<T>(work: (run: Run) => Promise<T>): Promise<T> {
    const result = this.#queue.then(() => work((statement, values) => this.#run(statement, values)));
    this.#queue = result.catch(() => {});
    return result;
  }

  transaction<T>(work: (run: Run) => Promise<T>): Promise<T> {
    return this.use(async (run) => {
      await run('BEGIN');
      const result = await work(run).catch(async (error: unknown) => {
        // The first fault is the one to report.
        await run('ROLLBACK').catch(() => {});
        throw error;
      });
      await run('COMMIT');
      return result;
    });
  }

  async close(): Promise<void> {
    await this.#queue;
    const client = await this.#client?.catch(() => undefined);
    await client?.end();
  }

  async #run(text: string, values: string[] = []): Promise<unknown[][]> {
    try {
      this.broken.throwIfAborted();
      this.#client ??= this.#connect();
      return (await (await this.#client).query({ text, values, rowMode: 'array' })).rows;
    } catch (error) {
      // Anything but the server's verdict on this statement leaves the connection in an unknown state.
      if (!(error instanceof Error && 'severity' in error)) this.#broken.abort(error);
      throw explain(this.#location, error as NodeJS.ErrnoException);
    }
  }

  async #connect(): Promise<Client> {
    const { default: pg } = await import('pg');
    const { host, port, database, user, password, role, tls, connectMs } = this.#location;
    const client = new pg.Client({
      ...{ host, port, database, user, password },
      ssl: tls ? { rejectUnauthorized: true, ca: tls.authorities } : false,
      application_name: this.#name,
      connectionTimeoutMillis: connectMs,
      query_timeout: ANSWER_MS,
    });
    client.on('error', (error) => this.#broken.abort(error));
    try {
      await client.connect();
      await client.query(role ? `${SETTINGS}; SET ROLE ${quoteIdentifier(role)}` : SETTINGS);
      return client;
    } catch (error) {
      await client.end();
      throw error;
    }
  }
}

function explain(location: PostgresLocation, error: NodeJS.ErrnoException): UserError {
  const { host, port, database, place } = location;
  const reason = error.message || error.code;
  return new UserError(`The state in PostgreSQL at ${host}:${port}/${database} cannot be used: ${reason}.`, {
    code: 'state-unreachable',
    place,
    fix: fixFor(error, location),
  });
}

function fixFor({ code = '', message }: NodeJS.ErrnoException, { schema }: PostgresLocation): string {
  if (code.startsWith('28') || message.includes('SASL')) return 'Check the user and the password.';
  if (code === '3D000') return 'Create that database, or correct its name.';
  if (code === '42501')
    return `The user, or its \`role\`, must own the schema ${schema} or have the right to create it. Team-mates with logins of their own can share one \`role\`.`;
  if (/CERT|SIGNATURE|ISSUER/.test(code))
    return "Use the host name on the certificate, and name a private CA's PEM file in `sslrootcert`.";
  if (message.includes('does not support SSL'))
    return 'Turn on TLS in the server, or accept plain text with `sslmode: disable`.';
  return 'Check the host, the port and the network, then run the command again.';
}
