import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { libraryLayer } from '../semantic/sql/library.ts';
import { mysqlServer } from '../support/mysql.ts';

// Nothing here needs Trino. test/trino-backed/mysql.test.ts has the queries.

const current = async () => ({ layer: libraryLayer() });
const TOKEN = 'a töken $with "marks"';
const answering = (result) => (work) => work({ withSession: () => ({ query: async () => result }) });
const TITLES = 'SELECT title FROM loans';

function packet(sequence: number, ...parts: (string | ArrayLike<number>)[]) {
  const payload = Buffer.concat(parts.map((part) => Buffer.from(part as string)));
  const header = Buffer.alloc(4, sequence);
  header.writeUIntLE(payload.length, 0, 3);
  return Buffer.concat([header, payload]);
}

const LOGIN = packet(1, [0x00, 0x82, 0, 0], Buffer.alloc(28), 'me\0\0');

/** Sends these bytes, and gives all that the server sends until it hangs up. */
async function exchange(port: number, ...sent: Uint8Array[]) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  const received: Buffer[] = [];
  socket.on('data', (chunk) => received.push(chunk)).write(Buffer.concat(sent));
  await new Promise((resolve) => socket.on('close', resolve));
  return Buffer.concat(received).toString('latin1');
}

describe('logging in', () => {
  test.each(['mysql_native_password', 'caching_sha2_password', 'mysql_clear_password', 'client_ed25519'])(
    'takes the token as the password, by %s',
    async (plugin) => {
      const { mariadb } = await mysqlServer({ current }, { token: TOKEN });
      const login = (...more: string[]) => mariadb('SELECT DATABASE()', `--default-auth=${plugin}`, ...more);
      expect((await login('acme.shop')).stdout).toBe('DATABASE()\nacme.shop');
      expect((await login('--password=wrong')).stderr).toContain('ERROR 1045');
    },
  );

  test('needs TLS only where there is a token', async () => {
    const [open, closed] = [await mysqlServer({ current }), await mysqlServer({ current }, { token: TOKEN })];
    await (await open.mysql2({ ssl: undefined, password: 'anything' })).ping();
    await (await closed.mysql2()).ping();
    await expect(closed.mysql2({ ssl: undefined })).rejects.toMatchObject({ errno: 3159 });
    await expect(closed.mysql2({ password: '' })).rejects.toMatchObject({ errno: 1045 });
    await expect(closed.mysql2({ database: 'dev' })).rejects.toMatchObject({ errno: 1049 });
  });

  test('the certificate is made once, is private, and stays out of git', async () => {
    const { root, certificatePath } = await mysqlServer({ current });
    const [first, key] = [readFileSync(certificatePath, 'utf8'), join(dirname(certificatePath), 'key.pem')];
    await mysqlServer({ current }, { root });
    expect(readFileSync(certificatePath, 'utf8')).toBe(first);
    expect(statSync(key).mode & 0o777).toBe(0o600);
    await execa('git', ['init'], { cwd: root });
    expect((await execa('git', ['status', '--short'], { cwd: root })).stdout).toBe('');
    writeFileSync(key, '');
    await expect(mysqlServer({ current }, { root })).rejects.toThrow('not a certificate and its key');
  });
});

describe('what tools send', () => {
  test('on connecting and browsing', async () => {
    const { mariadb } = await mysqlServer({ current });
    const { stdout, stderr } = await mariadb(
      `SELECT @@version_comment LIMIT 1; /*!40101 SET NAMES utf8mb4 COLLATE utf8mb4_general_ci */;
      SET autocommit = ON, sql_mode = CONCAT(@@sql_mode, ',ANSI'), character_set_results = NULL;
      SET SESSION TRANSACTION READ ONLY; START TRANSACTION; USE public;
      SELECT 1, 'x', NULL, @@session.sql_mode, VERSION(), USER() FROM DUAL; COMMIT; SHOW WARNINGS; SHOW DATABASES;
      SHOW VARIABLES WHERE Variable_name = 'time_zone' OR Variable_name IN ('autocommit');
      SHOW FULL TABLES FROM public LIKE '%\\_f_es'; SHOW TABLES; DESCRIBE weekly_fees;
      SHOW FULL COLUMNS FROM public.loans LIKE 'id'; SHOW KEYS FROM loans FROM public;
      SHOW CREATE TABLE members; SHOW CHARSET; SHOW TABLE STATUS LIKE 'l%'; SHOW GRANTS FOR CURRENT_USER();
      SET max_execution_time = 5000; SELECT @@max_execution_time; USE information_schema; SHOW TABLES LIKE 'col%ns';`,
      '--skip-column-names',
      '--comments',
    );
    expect(stderr).toBe('');
    expect(stdout.replaceAll('\t', '|').split('\n')).toEqual([
      'ldk semantic layer',
      '1|x|NULL|ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,ANSI|8.0.0-ldk|me',
      'public',
      'autocommit|1',
      'time_zone|SYSTEM',
      'weekly_fees|BASE TABLE',
      ...['loans', 'members', 'weekly_fees'],
      'measure|decimal(38,2)|YES||NULL|measure',
      'ts|datetime(6)|YES||NULL|dimension',
      'town|varchar(65535)|YES||NULL|dimension',
      '__joinField|varchar(65535)|YES||NULL|',
      'id|bigint|NULL|YES|PRI|NULL|dimension|select|',
      'loans|0|PRIMARY|1|id|A|NULL|NULL|NULL|YES|BTREE|',
      expect.stringContaining('members|CREATE TABLE `members` (\\n  `id` int,\\n  `town` varchar(65535),'),
      'utf8mb4|UTF-8 Unicode|utf8mb4_bin|4',
      `loans|ldk|${'NULL|'.repeat(12)}utf8mb4_bin|NULL||`,
      ...['GRANT USAGE ON *.* TO `me`@`%`', 'GRANT SELECT ON `public`.* TO `me`@`%`'],
      ...['5000', 'COLLATIONS', 'COLUMNS'],
    ]);
  });

  test('is refused by number where it cannot be honoured, and the connection goes on', async () => {
    const client = await (await mysqlServer({ current })).mysql2();
    const refusals = {
      'SET NAMES latin1': 1231,
      "SET time_zone = '+01:00', time_zone = 'Mars/Olympus'": 1231,
      "SET time_zone = '+05:30'": 1231,
      "SET GLOBAL time_zone = 'UTC'": 1231,
      "SET sql_mode = 'NO_BACKSLASH_ESCAPES'": 1231,
      'SET div_precision_increment = 1': 1231,
      'SET sql_moode = 1': 1193,
      'DELETE FROM loans': 1290,
      'DESCRIBE loan': 1146,
      'SELECT titel FROM loans': 1054,
      'SELECT * FROM information_schema.files': 1146,
      'SELECT * FROM mysql.user': 1049,
      'SELECT SLEEP(1)': 1235,
      'SHOW PROCESSLIST': 1235,
      'SET autocommit = 2 AND 1': 1235,
      "SHOW VARIABLES WHERE Variable_name LIKE 'time!_zone' ESCAPE '!'": 1235,
      'KILL 999': 1094,
      '': 1064,
    };
    for (const [sql, errno] of Object.entries(refusals))
      await expect(client.query(sql), sql).rejects.toMatchObject({ errno });
    expect((await client.query('SELECT @@time_zone AS zone'))[0]).toEqual([{ zone: 'SYSTEM' }]);
  });

  test('about the server treats NULL as MySQL does', async () => {
    const client = await (await mysqlServer({ current })).mysql2();
    await client.query(`SET autocommit = NULL = '', wait_timeout = CONCAT('a', NULL),
      tx_read_only = 1 IN (2, NULL), net_read_timeout = 1 IN (1, NULL), sql_safe_updates = NULL AND 0, net_write_timeout = NOT 1 = 2`);
    const sql =
      'SELECT @@autocommit, @@wait_timeout, @@tx_read_only, @@net_read_timeout, @@sql_safe_updates, @@net_write_timeout';
    expect((await client.query({ sql, rowsAsArray: true }))[0]).toEqual([[null, null, null, '1', '0', '1']]);
    expect((await client.query("SHOW COLUMNS FROM loans WHERE `Default` = ''"))[0]).toEqual([]);
  });

  test('as parameters stays values', async () => {
    const client = await (await mysqlServer({ current })).mysql2({ timezone: 'Z' });
    const text = String.raw`'; ? \' é😀`;
    const values = [text, -7, null, true, new Date('2026-03-01T14:30:00.123Z')];
    const [rows] = await client.execute("SELECT ? a, ? b, ? c, ? d, ? e, '?' f -- ?", values);
    expect(rows).toEqual([{ a: text, b: '-7', c: null, d: '1', e: '2026-03-01 14:30:00.123000', f: '?' }]);
  });
});

test('a column of values that MySQL has no type for is text, and a row may exceed one packet', async () => {
  const long = 'é'.repeat(2 ** 23);
  const columns = Object.entries({ fee: 'double', due: 'date', late: 'array(bigint)', title: 'varchar' });
  const run = answering({
    columns: columns.map(([name, type]) => ({ name, type })),
    rows: [['NaN', '+10000-01-01', [9007199254740993n], long]],
  });
  const client = await (await mysqlServer({ current, run })).mysql2();
  const [[{ title, ...others }]] = await client.query('SELECT fee, due, late, title FROM loans');
  expect(others).toEqual({ fee: 'NaN', due: '+10000-01-01', late: '[9007199254740993]' });
  expect(title === long).toBe(true);
});

test("an answer's warnings and rollups reach the client, and zero keeps its sign", async () => {
  const run = async () => ({
    columns: [{ name: 'fee', type: 'double' }],
    rows: [[-0]],
    warnings: ['Mind.'],
    rollups: ['loans.daily'],
  });
  const { mariadb } = await mysqlServer({ current, run });
  const { stdout } = await mariadb('SELECT fee FROM loans', '--show-warnings');
  expect(stdout).toBe(
    'fee\n-0.0\nWarning (Code 1105): Mind.\nNote (Code 1105): Read from the rollup loans.daily.',
  );
});

test('KILL QUERY and max_execution_time cancel a query, and leave its connection open', async () => {
  const run = vi.fn((_, signal) => once(signal, 'abort').then(() => signal.throwIfAborted()));
  const { mysql2 } = await mysqlServer({ current, run });
  const [waiting, other] = [await mysql2(), await mysql2()];
  const outcome = waiting.query(TITLES).catch((error) => error.errno);
  await expect.poll(() => run).toHaveBeenCalled();
  await other.query(`KILL QUERY ${waiting.threadId}`);
  expect(await outcome).toBe(1317);
  await waiting.query('SET max_execution_time = 20');
  await expect(waiting.query(TITLES)).rejects.toMatchObject({ errno: 3024 });
  await waiting.ping();
});

describe('bad input', () => {
  test('is told why, and cut off', async () => {
    const { port, mysql2 } = await mysqlServer({ current });
    const impatient = await mysqlServer({ current }, { handshakeMs: 200 });
    expect(await exchange(port, Buffer.from('POST / HTTP/1.1\r\n\r\n'))).toContain('not the MySQL protocol');
    expect(await exchange(impatient.port, LOGIN.subarray(0, 9))).toContain('8.0.0-ldk');
    expect(await exchange(port, LOGIN, packet(0, [3], [0xff]), packet(0, [1]))).toContain('not UTF-8');
    const large = (await mysql2()).query(`SELECT '${'a'.repeat(3_000_000)}'`);
    await expect(large).rejects.toThrow('larger than 1 MiB');
  });

  test('never meets a bug', async () => {
    const run = answering({ columns: [{ name: 'c1', type: 'double' }], rows: [] });
    const { port, mysql2 } = await mysqlServer({ current, run }, { handshakeMs: 200 });
    const noise = fc.uint8Array({ maxLength: 40, size: 'max' });
    const execute = fc
      .tuple(fc.nat(1), fc.nat(16), noise)
      .map(([bound, type, rest]) => packet(0, [0x17, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, bound, type, 0], rest));
    const command = fc.tuple(fc.nat(0x20), noise).map(([code, rest]) => packet(0, [code], rest));
    const visit = fc.oneof(
      noise.map((bytes) => [packet(1, bytes), bytes]),
      noise.map((bytes) => [packet(1, [0x00, 0x8a, 0, 0], Buffer.alloc(28)), bytes]),
      fc
        .array(fc.oneof(execute, command))
        .map((packets) => [LOGIN, packet(0, [0x16], 'SELECT ?'), ...packets]),
    );
    const visits = fc.sample(visit, { seed: 3307, numRuns: 90 });
    await Promise.all(visits.map((sent) => exchange(port, ...sent, packet(0, [1]))));
    // On a busy machine, a real login can miss so short a deadline.
    await vi.waitFor(async () => (await mysql2()).ping(), 10_000);
  });

  test('cannot take more than 100 connections', async () => {
    const { port, mysql2 } = await mysqlServer({ current });
    const idle = Array.from({ length: 100 }, () => connect(port, '127.0.0.1').on('error', () => {}));
    await Promise.all(idle.map((socket) => once(socket, 'data')));
    await expect(mysql2()).rejects.toMatchObject({ errno: 1040 });
    idle[0].destroy();
    await vi.waitFor(async () => (await mysql2()).ping(), 10_000);
  });
});
