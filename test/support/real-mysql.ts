import { join } from 'node:path';
import { execa } from 'execa';
import { createConnection } from 'mysql2/promise';
import { onTestFinished, vi } from 'vitest';
import { mysqlProgram } from '../../src/cluster/programs/mysql.ts';
import { fetched } from './machine/images.ts';
import { scratchProject } from './scratch-project.ts';

/** A client of a new MySQL that has no port, and lasts until the test ends. */
export async function realMysql() {
  const { root } = scratchProject();
  const mysqld = join(await fetched(mysqlProgram()), 'mysqld');
  const socketPath = join(root, 'socket');
  const own = [
    '--no-defaults',
    `--datadir=${join(root, 'data')}`,
    ...(process.getuid?.() === 0 ? ['--user=root'] : []),
  ];
  await execa(mysqld, [...own, '--initialize-insecure']);
  const settings = [
    '--skip-networking',
    '--mysqlx=OFF',
    `--socket=${socketPath}`,
    '--default-time-zone=+00:00',
  ];
  const server = execa(mysqld, [...own, ...settings], { reject: false });
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await server;
  });
  const client = await vi.waitFor(() => createConnection({ socketPath, user: 'root' }), 60_000);
  client.on('error', () => {});
  await client.query('CREATE DATABASE public COLLATE utf8mb4_0900_bin');
  await client.query('USE public');
  await client.query('SET NAMES utf8mb4 COLLATE utf8mb4_0900_bin');
  return client;
}
