import type { Place } from '../../core/errors.ts';
import type { Connection } from '../../core/trino/connection.ts';
import type { Environment } from '../config/environment.ts';
import { basicLogin } from './connection-parts.ts';

/** An entry in another tool's file. Only the one that is used is opened, so a fault in another does no harm. */
export interface ConnectionProfile {
  readonly tool: 'dosi' | 'vdk';
  /** In lower case. */
  readonly name: string;
  readonly isDefault: boolean;
  readonly place: Place;
  open(): Connection;
}

/** Where profiles are looked for. */
export interface SearchPath {
  /** The working folder. Relative paths, and the places in errors, start here. */
  readonly dir: string;
  /** That folder, and then its project's. */
  readonly folders: readonly string[];
  /** With their `.env`. */
  readonly environment: Environment;
}

/** Both tools allow a password beside a plain HTTP address, where it would travel unprotected. */
export function withPassword(connection: Connection, password: string | undefined): Connection {
  const { url, user, label, place, warnings } = connection;
  if (!password) return connection;
  if (url.startsWith('https:')) return { ...connection, credentials: basicLogin(user, password, place) };
  const warning = `The password of ${label} is left out, because ${url} is plain HTTP.`;
  return { ...connection, warnings: [...warnings, warning] };
}
