import { createHash, timingSafeEqual } from 'node:crypto';
import { BlockList, isIP } from 'node:net';
import type { Context, MiddlewareHandler } from 'hono';
import { UserError } from '../errors.ts';
import type { Environment } from '../project/environment.ts';
import { Refusal } from './refusal.ts';

export const TOKEN_VARIABLE = 'LDK_API_TOKEN';

/** Where the server listens, and what a client must show. */
export interface Access {
  readonly host: string;
  readonly token?: string | undefined;
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Decided before anything listens. */
export function chooseAccess(typed: string | undefined, variables: Environment): Access {
  const host = typed === undefined || typed === 'localhost' ? '127.0.0.1' : withoutBrackets(typed);
  const token = variables[TOKEN_VARIABLE] || undefined;
  if (!isIP(host)) {
    throw usage(`'${host}' is not an IP address.`, 'Give --host an address, such as 127.0.0.1 or 0.0.0.0.');
  }
  if (token === undefined && !isLoopback(host)) {
    throw usage(
      `Other machines could reach ${host}, so the server needs a token to listen there.`,
      `Set ${TOKEN_VARIABLE} in the environment or in .env, for example to the output of \`openssl rand -hex 24\`.`,
    );
  }
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw usage(
      `${TOKEN_VARIABLE} has a character that an HTTP header cannot carry.`,
      'Use ASCII letters, digits and punctuation, with no spaces.',
    );
  }
  return { host, token };
}

function usage(message: string, fix: string): UserError {
  return new UserError(message, { fix, exitCode: 2 });
}

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family ? LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4') : host === 'localhost';
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

/** Keeps other sites' pages, which the user's own browser runs, from reaching the server. */
export function refuseForeigners({ host }: Access): MiddlewareHandler {
  const isLocal = isLoopback(host);
  return (c, next) => {
    const named = (c.req.header('host') ?? '').toLowerCase();
    // A site can point its own name at 127.0.0.1. On other addresses the token stops it.
    if (isLocal && !isLoopback(withoutBrackets(named.replace(/:\d+$/, '')))) {
      throw new Refusal(
        'FORBIDDEN',
        `This server does not answer to the name '${named}'.`,
        `Call it as localhost or 127.0.0.1. To serve other machines, use --host and ${TOKEN_VARIABLE}.`,
      );
    }
    if (comesFromAnotherSite(c, named)) {
      throw new Refusal(
        'FORBIDDEN',
        'This server does not answer pages from other origins.',
        "Call it from a program, or from the server's own page.",
      );
    }
    return next();
  };
}

function comesFromAnotherSite({ req }: Context, host: string): boolean {
  const origin = req.header('origin');
  if (origin !== undefined) return origin !== `http://${host}` && origin !== `https://${host}`;
  // An image or a script sends no Origin. A link to the web page is the one thing that another site may have.
  const followsLink = req.path === '/' && req.header('sec-fetch-dest') === 'document';
  return /^(?:cross|same)-site$/.test(req.header('sec-fetch-site') ?? '') && !followsLink;
}

/** Programs send the token as a bearer. A browser asks for it as a password, and then sends it by itself. */
export function requireToken({ token }: Access): MiddlewareHandler {
  return (c, next) => {
    if (token === undefined || isToken(shownToken(c.req.header('authorization') ?? ''), token)) return next();
    c.header('WWW-Authenticate', 'Basic realm="ldk", Bearer realm="ldk"');
    throw new Refusal(
      'UNAUTHORIZED',
      'The token is missing or wrong.',
      `Send "Authorization: Bearer" and the value of ${TOKEN_VARIABLE}. In a browser, it is the password.`,
    );
  };
}

function shownToken(authorization: string): string {
  const [, scheme = '', credentials = ''] = /^(bearer|basic) +(\S+)$/i.exec(authorization) ?? [];
  if (scheme.toLowerCase() !== 'basic') return credentials;
  return Buffer.from(credentials, 'base64')
    .toString()
    .replace(/^[^:]*:/, '');
}

/** Digests are all one length, so the time taken says nothing of the token. */
function isToken(shown: string, token: string): boolean {
  const hash = (text: string): Buffer => createHash('sha256').update(text).digest();
  return timingSafeEqual(hash(shown), hash(token));
}
