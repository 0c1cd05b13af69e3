import { X509Certificate } from 'node:crypto';
import { isIPv6 } from 'node:net';
import * as z from 'zod';
import { type Place, UserError } from '../../core/errors.ts';
import type { Credentials } from '../../core/trino/connection.ts';
import type { Environment } from '../config/environment.ts';
import { expandHome } from '../files/home.ts';
import { readTextFile } from '../files/text-file.ts';
import type { Yaml } from '../yaml/file.ts';
import { someText, text, wholeNumber } from '../yaml/schema.ts';

// What gateways, state connections and profiles have in common. No message here quotes a value.

export const portNumber = wholeNumber.pipe(z.number().min(1).max(65_535));
export const lowerCase = text.transform((value) => value.toLowerCase());

/** A file of certificates, and where the user named it. */
export interface NamedFile {
  readonly path: string;
  readonly place: Place;
}

/** Empty counts as absent. */
export function writtenText(setting: Yaml): string | undefined {
  return setting.value == null ? undefined : setting.text() || undefined;
}

export function required(setting: Yaml): string {
  setting.parse(someText);
  return setting.text();
}

export function optional<T>(setting: Yaml, schema: z.ZodType<T>): T | undefined {
  return writtenText(setting) === undefined ? undefined : setting.parse(schema);
}

export function originOf(scheme: string, host: string, port: number | undefined, place: Place): string {
  const name = isIPv6(host) ? `[${host}]` : host;
  const url = `${scheme}://${name}${port === undefined ? '' : `:${port}`}`;
  if (/^([\p{L}\p{N}_.-]+|\[[\da-f:.]+\])$/iu.test(name) && URL.canParse(url)) return new URL(url).origin;
  throw new UserError('The host is not a host name or an IP address.', {
    code: 'connection-settings',
    place,
    fix: 'Write the name alone, with no scheme, login, port or path.',
  });
}

export function basicLogin(user: string, password: string, place: Place): Credentials {
  if (!user.includes(':')) return { method: 'basic', user, password };
  throw new UserError('A user name with a colon cannot log in with a password.', {
    code: 'connection-settings',
    place,
    fix: 'Use another user, or a token.',
  });
}

export function unverifiedTls(setting: string, place: Place, instead: string): UserError {
  return new UserError(`${setting} is refused: ldk always verifies certificates.`, {
    code: 'connection-settings',
    place,
    fix: `Remove it. For a private CA or a self-signed certificate, name its PEM file in ${instead}.`,
  });
}

/** The CA file that Python's clients trust. */
export function bundleFrom({ REQUESTS_CA_BUNDLE: path }: Environment, place: Place): NamedFile | undefined {
  return path ? { path, place } : undefined;
}

/** A relative path starts at `dir`. */
export function readAuthorities(dir: string, file: NamedFile | undefined): string | undefined {
  if (!file) return undefined;
  const pem = readTextFile(dir, expandHome(file.path), file.place);
  try {
    // Node would skip what it cannot read, and then blame the server's certificate.
    new X509Certificate(pem);
    return pem;
  } catch (cause) {
    throw new UserError(`${file.path} holds no PEM certificate.`, {
      code: 'connection-settings',
      place: file.place,
      fix: 'Name the file that has the line -----BEGIN CERTIFICATE-----.',
      cause,
    });
  }
}
