import { readFileSync } from 'node:fs';
import { request as plain } from 'node:http';
import { request as secure } from 'node:https';
import { expect } from 'vitest';
import type { TestProject } from './project-folder.ts';

const WRONG_PASSWORD = { Authorization: `Basic ${btoa('trino:wrong')}` };
const PATHS = ['/v1/query', '/v1/task', '/v1/jmx/mbean', '/v1/thread', '/ui/api/query'];

/** No port answers a client that lacks the password. `onHost` says whether the nodes' own ports can be reached. */
export async function expectClosedToStrangers(project: TestProject, onHost: boolean) {
  const env = JSON.parse((await project.ldk('env', '--json')).stdout);
  const ask = (url: string, headers: object = {}, body?: string) =>
    new Promise<{ status?: number; cookies?: string[] }>((resolve, reject) => {
      const options = {
        method: body ? 'POST' : 'GET',
        headers: { 'X-Trino-User': env.TRINO_USER, ...headers },
        ca: readFileSync(env.TRINO_CERT),
      };
      (url.startsWith('https') ? secure : plain)(url, options, (response) =>
        resolve({ status: response.resume().statusCode, cookies: response.headers['set-cookie'] }),
      )
        .on('error', reject)
        .end(body);
    });
  const logIn = async (url: string, password: string) => {
    const form = { 'Content-Type': 'application/x-www-form-urlencoded' };
    const { cookies = [] } = await ask(`${url}/ui/login`, form, `username=trino&password=${password}`);
    return cookies.some((cookie) => /^Trino-UI-Token=\w/.test(cookie));
  };
  const front = `https://${env.TRINO_HOST}:${env.TRINO_PORT}`;
  const login = { Authorization: `Basic ${btoa(`${env.TRINO_USER}:${env.TRINO_PASSWORD}`)}` };
  expect((await ask(`${front}/v1/statement`, login, 'SELECT 1')).status).toBe(200);
  expect(await logIn(front, env.TRINO_PASSWORD)).toBe(true);

  const nodes = onHost ? (await project.rows('SELECT http_uri FROM system.runtime.nodes')).flat() : [];
  for (const url of [front, ...nodes.map(String)]) {
    for (const headers of [{}, WRONG_PASSWORD])
      expect([401, 403, 404], url).toContain((await ask(`${url}/v1/statement`, headers, 'SELECT 1')).status);
    for (const path of PATHS) expect([401, 403, 404], url + path).toContain((await ask(url + path)).status);
    expect(await logIn(url, ''), url).toBe(false);
  }
}
