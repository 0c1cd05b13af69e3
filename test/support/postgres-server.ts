import { chownSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import pg from 'pg';
import { vi } from 'vitest';
import { postgresBin } from '../../src/cluster/programs/postgres.ts';
import { unprivilegedUser } from '../../src/cluster/services/postgres.ts';
import { issueCertificates } from './certificates.ts';
import { freePort } from './listener.ts';

export type TestPostgres = Awaited<ReturnType<typeof startPostgres>>;

/** A real PostgreSQL on loopback, with a password and with TLS on offer. The caller stops it. */
export async function startPostgres() {
  const bin = await postgresBin('state');
  const dir = mkdtempSync(join(tmpdir(), 'ldk-postgres-'));
  const login = {
    host: '127.0.0.1',
    port: await freePort(),
    database: 'postgres',
    user: 'team',
    password: `pg'"s3cret`,
  };
  const { ca, cert, key } = await issueCertificates(dir);
  writeFileSync(join(dir, 'password'), login.password);
  const owner = process.getuid() === 0 ? await unprivilegedUser() : undefined;
  for (const name of owner ? ['.', ...readdirSync(dir)] : [])
    chownSync(join(dir, name), owner.uid, owner.gid);
  const options = { cwd: dir, ...owner, env: { LC_ALL: 'C', PGDATA: join(dir, 'data') } };
  const init = ['--no-sync', '-E', 'UTF8', '-A', 'scram-sha-256', '-U', login.user, '--pwfile', 'password'];
  await execa(join(bin, 'initdb'), init, options);
  const settings = [
    ...[`port=${login.port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off'],
    ...['ssl=on', `ssl_cert_file=${cert}`, `ssl_key_file=${key}`],
  ];
  const server = execa(
    join(bin, 'postgres'),
    settings.flatMap((setting) => ['-c', setting]),
    { ...options, reject: false },
  );
  const rows = async (text: string) => {
    const client = new pg.Client(login);
    await client.connect();
    return (await client.query({ text, rowMode: 'array' }).finally(() => client.end())).rows;
  };
  const stop = async () => {
    server.kill('SIGINT');
    await server;
    rmSync(dir, { recursive: true });
  };
  await vi.waitFor(() => rows('SELECT 1'), 20_000).catch((error) => stop().then(() => Promise.reject(error)));
  return {
    login,
    ca,
    rows,
    /** As a gateway's `state_connection`. */
    yaml: (more = {}) => JSON.stringify({ type: 'postgres', ...login, ...more }),
    stop,
  };
}
