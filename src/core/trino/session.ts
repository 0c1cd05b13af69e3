import { UserError } from '../errors.ts';
import type { Reply } from './explain-reply.ts';
import type { SessionSettings } from './trino.ts';

/** Trino keeps no session: the client sends this with each statement and applies the changes that come back. */
export interface Session {
  readonly user: string;
  readonly source: string;
  readonly signal?: AbortSignal | undefined;
  readonly onAccepted?: SessionSettings['onAccepted'] | undefined;
  readonly onReply?: SessionSettings['onReply'] | undefined;
  readonly onEnded?: SessionSettings['onEnded'] | undefined;
  readonly catalog?: string | undefined;
  readonly schema?: string | undefined;
  readonly path?: string | undefined;
  readonly transaction?: string | undefined;
  readonly properties: Pairs;
  readonly roles: Pairs;
  readonly prepared: Pairs;
}

/** Names and values stay URL-encoded, as they travel. */
type Pairs = ReadonlyMap<string, string>;

export function newSession(user: string, roles: Readonly<Record<string, string>> = {}): Session {
  const selected = Object.entries(roles).map(([catalog, role]): [string, string] => [
    encodeURIComponent(catalog),
    encodeURIComponent(/^(ALL|NONE|ROLE\{.+\})$/.test(role) ? role : `ROLE{${role}}`),
  ]);
  return { user, source: 'ldk', properties: new Map(), roles: new Map(selected), prepared: new Map() };
}

export function withSettings(session: Session, settings: SessionSettings): Session {
  const properties = Object.entries(settings.properties ?? {}).map(
    ([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`,
  );
  return {
    ...session,
    source: settings.source ?? session.source,
    signal: settings.signal === null ? undefined : (settings.signal ?? session.signal),
    onAccepted: settings.onAccepted ?? session.onAccepted,
    onReply: settings.onReply ?? session.onReply,
    onEnded: settings.onEnded ?? session.onEnded,
    catalog: settings.catalog ?? session.catalog,
    schema: settings.schema ?? session.schema,
    properties: changePairs(session.properties, properties),
  };
}

export function withReply(session: Session, { headers }: Reply): Session {
  const header = (name: string): string[] | undefined => headers[`x-trino-${name}`];
  const transaction = header('started-transaction-id')?.[0] ?? session.transaction;
  return {
    ...session,
    catalog: header('set-catalog')?.[0] ?? session.catalog,
    schema: header('set-schema')?.[0] ?? session.schema,
    path: header('set-path')?.[0] ?? session.path,
    transaction: header('clear-transaction-id') ? undefined : transaction,
    properties: changePairs(session.properties, header('set-session'), header('clear-session')),
    roles: changePairs(session.roles, header('set-role')),
    prepared: changePairs(session.prepared, header('added-prepare'), header('deallocated-prepare')),
  };
}

function changePairs(pairs: Pairs, set: readonly string[] = [], cleared: readonly string[] = []): Pairs {
  const changed = new Map(pairs);
  for (const pair of set) changed.set(pair.slice(0, pair.indexOf('=')), pair.slice(pair.indexOf('=') + 1));
  for (const name of cleared) changed.delete(name);
  return changed;
}

export function sessionHeaders(session: Session): Record<string, string> {
  const values = {
    User: session.user,
    Source: session.source,
    Catalog: session.catalog,
    Schema: session.schema,
    Path: session.path,
    Session: joinPairs(session.properties),
    Role: joinPairs(session.roles),
    'Prepared-Statement': joinPairs(session.prepared),
    'Transaction-Id': session.transaction ?? 'NONE',
    'Time-Zone': 'UTC',
    Language: 'en-US',
    // Without PARAMETRIC_DATETIME, Trino rounds times to milliseconds.
    'Client-Capabilities': 'PATH,PARAMETRIC_DATETIME',
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) =>
      value ? [[`X-Trino-${name}`, sendable(name, value)]] : [],
    ),
  );
}

function joinPairs(pairs: Pairs): string {
  return [...pairs].map(([name, value]) => `${name}=${value}`).join(',');
}

function sendable(name: string, value: string): string {
  if (/^[\x20-\x7e\xa0-\xff]*$/.test(value)) return value;
  throw new UserError(`The ${name.toLowerCase()} ${JSON.stringify(value)} cannot be sent to Trino.`, {
    code: 'connection-settings',
    fix: 'Use a name of Latin letters, digits and punctuation.',
  });
}
