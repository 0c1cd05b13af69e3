import { readFileSync } from 'node:fs';
import { execa } from 'execa';
import { type ConnectionOptions, createConnection } from 'mysql2/promise';
import { expect, onTestFinished } from 'vitest';
import { listenMysql, type MysqlOptions } from '../../src/serve/mysql/server.ts';
import { scratchProject } from './scratch-project.ts';

/** A server over the `given` source until the test ends, and real clients that verify its certificate. */
export async function mysqlServer(given, options: Partial<MysqlOptions> & { root?: string } = {}) {
  const { root = scratchProject().root, token } = options;
  const host = '127.0.0.1';
  const bugs: unknown[] = [];
  const source = { compile: async ({ layer }, compile) => compile(layer), ...given };
  const backend = { as: () => source, ...source, config: { root } };
  const server = await listenMysql({
    backend,
    host,
    port: 0,
    reportBug: (bug) => bugs.push(bug),
    ...options,
  });
  const { port, certificatePath } = server;
  onTestFinished(async () => {
    await server.close();
    expect(bugs).toEqual([]);
  });
  return {
    ...server,
    root,
    async mysql2(more: ConnectionOptions = {}) {
      const ssl = { ca: readFileSync(certificatePath) };
      const exact = { supportBigNumbers: true, bigNumberStrings: true, dateStrings: true };
      const client = await createConnection({
        host,
        port,
        user: 'me',
        password: token,
        ssl,
        ...exact,
        ...more,
      });
      // The server may hang up first.
      client.on('error', () => {});
      return client;
    },
    mariadb(input: string, ...more: string[]) {
      const address = [`--host=${host}`, `--port=${port}`, '--user=me', `--password=${token ?? ''}`];
      const tls = [`--ssl-ca=${certificatePath}`, '--ssl-verify-server-cert'];
      return execa('mariadb', ['--no-defaults', ...address, ...tls, '--batch', ...more], {
        input,
        reject: false,
      });
    },
  };
}
