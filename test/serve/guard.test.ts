import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { loadConfig } from '../../src/project/config/config.ts';
import { chooseAccess } from '../../src/serve/access.ts';
import { openBackend } from '../../src/serve/backend.ts';
import { createApp } from '../../src/serve/http/app.ts';
import { scratchProject } from '../support/scratch-project.ts';
import { startServer } from '../support/server.ts';

const TOKEN = 'sesame:0123456789';

async function serve(token?: string) {
  const server = await startServer(scratchProject().root, { token });
  onTestFinished(server.stop);
  // `fetch` would not send another Host.
  const status = (headers: Record<string, string>, path = '/openapi.json', method = 'GET') =>
    new Promise((resolve, reject) => {
      request(server.url + path, { method, headers }, (reply) =>
        text(reply).then(() => resolve(reply.statusCode)),
      )
        .on('error', reject)
        .end();
    });
  return { ...server, status, host: new URL(server.url).host };
}

describe('choosing where to listen', () => {
  it.each([
    [undefined, '127.0.0.1'],
    ['localhost', '127.0.0.1'],
    ['127.0.0.2', '127.0.0.2'],
    ['[::1]', '::1'],
  ])('takes %s without a token', (typed, host) => {
    expect(chooseAccess(typed, {})).toEqual({ host });
  });

  it.each(['0.0.0.0', '::', '192.0.2.1', '::ffff:192.0.2.1'])('needs a token for %s', (host) => {
    expect(() => chooseAccess(host, {})).toThrow('needs a token');
    expect(() => chooseAccess(host, { LDK_API_TOKEN: '' })).toThrow('needs a token');
    expect(chooseAccess(host, { LDK_API_TOKEN: TOKEN })).toEqual({ host, token: TOKEN });
  });

  it.each(['', '0', '127.1', '127.0.0.1.example.com'])("refuses '%s', which is no address", (host) => {
    expect(() => chooseAccess(host, {})).toThrow('is not an IP address');
  });

  it('refuses a token that no client could send, without showing it', () => {
    expect(() => chooseAccess(undefined, { LDK_API_TOKEN: 'two wörds' })).toThrow(
      /^LDK_API_TOKEN has a character[^ö]*$/,
    );
  });
});

describe('on loopback', () => {
  it('answers only to its own names', async () => {
    const { status } = await serve();
    for (const host of ['localhost', 'LOCALHOST:9000', '127.0.0.1:8000', '[::1]:8000'])
      expect(await status({ host }), host).toBe(200);
    for (const host of ['example.com', 'localhost.example.com:8000', '127.0.0.1.example.com', '0.0.0.0:8000'])
      for (const path of ['/', '/livez', '/graphql']) expect(await status({ host }, path), host).toBe(403);
  });

  it('refuses what a page of another origin sends', async () => {
    const { status, host } = await serve();
    expect(await status({ origin: `http://${host}`, 'sec-fetch-site': 'same-origin' })).toBe(200);
    for (const origin of [
      'null',
      '',
      'https://example.com',
      'http://127.0.0.1:1',
      `http://${host}.example.com`,
    ])
      for (const method of ['GET', 'POST', 'OPTIONS'])
        expect(await status({ origin }, '/graphql', method), `${method} ${origin}`).toBe(403);
    const metric = '/api/v1/query/metric/m';
    expect(await status({ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'image' }, metric)).toBe(403);
    expect(await status({ 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'document' }, metric)).toBe(403);
    expect(await status({ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'iframe' }, '/')).toBe(403);
    // A link to the page passes the guard. OPTIONS shows that with no need for the built page.
    expect(
      await status({ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }, '/', 'OPTIONS'),
    ).toBe(405);
  });

  it('asks for the token, once there is one, everywhere but /livez', async () => {
    const { status, get } = await serve(TOKEN);
    const basic = (password: string) => `Basic ${Buffer.from(`anyone:${password}`).toString('base64')}`;
    for (const authorization of [`Bearer ${TOKEN}`, `bearer ${TOKEN}`, basic(TOKEN)])
      expect(await status({ authorization })).toBe(200);
    for (const authorization of [
      '',
      'Bearer',
      TOKEN,
      `Bearer ${TOKEN}0`,
      `Bearer ${TOKEN.slice(0, -1)}`,
      basic(''),
    ])
      expect(await status({ authorization }), authorization).toBe(401);
    for (const path of ['/', '/graphql', '/api/v1/metadata', '/nothing'])
      expect(await status({}, path)).toBe(401);
    expect(await status({}, '/livez')).toBe(200);
    const refused = await get('/api/v1/metadata');
    expect(refused.headers.get('www-authenticate')).toMatch(/^Basic /);
    expect(refused.text).not.toContain(TOKEN);
  });
});

it('on another address, takes any name with the token, and still no other origin', async () => {
  const backend = openBackend(await loadConfig(scratchProject().root), 'prod');
  // The routes are called directly, so nothing listens there.
  const app = createApp(
    { backend, reportBug: console.error },
    chooseAccess('0.0.0.0', { LDK_API_TOKEN: TOKEN }),
  );
  const status = async (headers: object) =>
    (await app.request('/openapi.json', { headers: { host: 'box.example:8000', ...headers } })).status;
  const authorization = `Bearer ${TOKEN}`;
  expect(await status({})).toBe(401);
  expect(await status({ host: 'localhost' })).toBe(401);
  expect(await status({ authorization })).toBe(200);
  expect(await status({ authorization, origin: 'http://box.example:8000' })).toBe(200);
  expect(await status({ authorization, origin: 'http://other.example:8000' })).toBe(403);
});
