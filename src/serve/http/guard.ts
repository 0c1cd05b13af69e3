import type { Context, MiddlewareHandler } from 'hono';
import { type Access, isLoopback, isSameSecret, TOKEN_VARIABLE, withoutBrackets } from '../access.ts';
import { Refusal } from '../refusal.ts';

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
    const shown = shownToken(c.req.header('authorization') ?? '');
    if (token === undefined || isSameSecret(shown, token)) return next();
    c.header('WWW-Authenticate', 'Basic realm="ldk", Bearer realm="ldk"');
    throw new Refusal(
      'UNAUTHORIZED',
      'The token is missing or wrong.',
      `Send "Authorization: Bearer" and the value of ${TOKEN_VARIABLE}, your own or that of \`ldk env\`. In a browser, it is the password.`,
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
