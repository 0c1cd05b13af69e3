import { once } from 'node:events';
import { execa } from 'execa';
import { parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { LDK } from '../support/project-folder.ts';
import { useProject } from '../support/shared-cluster.ts';

test('a script runs in one session, with rows alone on standard output', async () => {
  const script = `\uFEFFCREATE SCHEMA typed; -- in the gateway's catalog\r
USE typed;\r
CREATE TABLE t AS SELECT 9007199254740993 AS n, 'a;b' AS s, '' AS e, CAST(NULL AS date) AS d;\r
SELECT *, current_catalog AS c FROM t\r\n`;
  const { stdout, stderr, exitCode } = await useProject({ 'q.sql': script }).ldk(
    'sql',
    '-f',
    'q.sql',
    '--format',
    'csv',
  );
  expect({ stdout, stderr, exitCode }).toEqual({
    stdout: 'n,s,e,d,c\n9007199254740993,a;b,"",,lakehouse',
    stderr: 'CREATE SCHEMA\nUSE\nCREATE TABLE: 1 row',
    exitCode: 0,
  });
});

test('standard input is read, and an error names its line and stops the script', async () => {
  const command = useProject().spawn('sql', '--format', 'json');
  command.stdin.end('SELECT 1 AS a;\nSELECT\n  nope;\nSELECT 3 AS c');
  const { stdout, stderr, exitCode } = await command;
  expect([JSON.parse(stdout), exitCode]).toEqual([[{ a: 1 }], 1]);
  expect(stderr).toMatch(/^Error: Column 'nope'.*\n {2}at <stdin>:3:3/);
});

test('Parquet is printed whole, or not at all', async () => {
  const { root } = useProject();
  const print = (script) =>
    execa(process.execPath, [LDK, '-C', root, 'sql', script, '--format', 'parquet'], {
      encoding: 'buffer',
      stripFinalNewline: false,
      reject: false,
    });
  const [one, two] = await Promise.all([
    print('USE tpch.tiny; SELECT count(*) AS n FROM nation'),
    print('SELECT 1; SELECT 2'),
  ]);
  expect(await parquetReadObjects({ file: one.stdout.slice().buffer })).toEqual([{ n: 25n }]);
  expect([two.exitCode, two.stdout.length]).toEqual([2, 0]);
});

test.each([[['x', '--file', 'q.sql']], [['x', '--json', '--format', 'csv']], [[]]])(
  'sql %j is wrong usage',
  async (args) => {
    expect((await useProject().ldk('sql', ...args)).exitCode).toBe(2);
  },
);

test('rows stream, and Ctrl-C or a closed pipe cancels on the server', async () => {
  const project = useProject();
  const interrupted = project.spawn('sql', 'SELECT orderkey AS endless FROM tpch.sf1000.orders');
  await once(interrupted.stdout, 'data');
  interrupted.kill('SIGINT');
  expect(await interrupted).toMatchObject({ exitCode: 130, stderr: '' });

  const piped = project.spawn('sql', 'SELECT orderkey AS endless FROM tpch.sf1000.orders', '--format', 'csv');
  await once(piped.stdout, 'data');
  piped.stdout.destroy();
  expect((await piped).stderr).toBe('');

  const endings = () =>
    project.rows(
      "SELECT error_code FROM system.runtime.queries WHERE query LIKE 'SELECT orderkey AS endless%'",
    );
  await expect.poll(endings, { timeout: 10_000 }).toEqual([['USER_CANCELED'], ['USER_CANCELED']]);
});

const ONE_PAGE = "SELECT n, 'some text in a row' AS s FROM UNNEST(sequence(1, 500)) t(n)";

test.each([
  ['ulimit -f 1; "$@" >rows', 'file too large', ['sql', '--format', 'csv', ONE_PAGE]],
  ['ulimit -f 1; "$@" >rows', 'file too large', ['--help']],
  ['"$@" >/dev/full', 'no space left', ['sql', '--json', ONE_PAGE]],
  ['"$@" >/dev/full', 'no space left', ['status']],
  ['"$@"', 'events are missing', ['sql', '--lineage-log', '/dev/full', 'SELECT * FROM tpch.tiny.region']],
])('output that is cut is a failure: %s, %s', async (shell, cause, args) => {
  const options = { cwd: useProject().root, reject: false };
  const { exitCode, stderr } = await execa(
    'sh',
    ['-c', shell, 'sh', process.execPath, LDK, ...args],
    options,
  );
  expect({ exitCode, stderr }).toEqual({
    exitCode: 1,
    stderr: expect.stringMatching(`^Error: [^]*${cause}`),
  });
});

test.each(['table', 'csv', 'json'])('negative zero keeps its sign in %s', async (format) => {
  const { stdout } = await useProject().ldk(
    'sql',
    '--format',
    format,
    "SELECT -0e0, ARRAY[ROW(REAL '-0.0', 0e0)]",
  );
  expect(stdout.match(/-0\.0/g)).toHaveLength(2);
});

test('--json gives the code of an error', async () => {
  const codeOf = async (...args: string[]) =>
    JSON.parse((await useProject().ldk(...args, '--json')).stdout).error.code;
  expect(await codeOf('sql', 'SELECT nothing')).toBe('query-failed');
  expect(await codeOf('render', 'no.such')).toBe('not-found');
});
