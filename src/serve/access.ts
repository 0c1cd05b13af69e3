import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import { serveToken } from '../cluster/login/login.ts';
import type { Login } from '../cluster/render/stack.ts';
import { misuse } from '../core/errors.ts';
import type { Environment } from '../project/config/environment.ts';

export const TOKEN_VARIABLE = 'LDK_API_TOKEN';
export const DEFAULT_MYSQL_PORT = 3307;

/** Where the server listens, and what a client must show. */
export interface Access {
  readonly host: string;
  readonly token?: string | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** The token that ldk hands out, where the cluster has a login and the user has chosen no other. */
export function generatedToken(variables: Environment, login: Login | undefined): string | undefined {
  const token = login && serveToken(login);
  return (variables[TOKEN_VARIABLE] || token) === token ? token : undefined;
}

/** Decided before anything listens. */
export function chooseAccess(typed: string | undefined, variables: Environment, login?: Login): Access {
  const host = typed === undefined || typed === 'localhost' ? '127.0.0.1' : withoutBrackets(typed);
  const token = variables[TOKEN_VARIABLE] || generatedToken(variables, login);
  if (!isIP(host)) {
    throw misuse(`'${host}' is not an IP address.`, 'Give --host an address, such as 127.0.0.1 or 0.0.0.0.');
  }
  if (token === undefined && !isLoopback(host)) {
    throw misuse(
      `Other machines could reach ${host}, so the server needs a token to listen there.`,
      `Set ${TOKEN_VARIABLE} in the environment or in .env, for example to the output of \`openssl rand -hex 24\`.`,
    );
  }
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw misuse(
      `${TOKEN_VARIABLE} has a character that an HTTP header cannot carry.`,
      'Use ASCII letters, digits and punctuation, with no spaces.',
    );
  }
  return { host, token };
}

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family ? LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4') : host === 'localhost';
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Digests are all one length, so the time taken says nothing of the secret. */
export function isSameSecret(shown: string | Buffer, secret: string | Buffer): boolean {
  const hash = (value: string | Buffer): Buffer => createHash('sha256').update(value).digest();
  return timingSafeEqual(hash(shown), hash(secret));
}
