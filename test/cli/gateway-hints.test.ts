import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadDeclarations } from '../../src/cli/commands.ts';
import { execute } from '../../src/cli/execute.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { inEnvironment, onConnection, onGateway } from '../../src/core/command-text.ts';
import { sql } from '../../src/core/sql/fragment.ts';
import { explainFailure } from '../../src/core/trino/explain-failure.ts';
import { scratchProject } from '../support/scratch-project.ts';

const declarations = await loadDeclarations();

test.each([
  ['Run `ldk plan dev` or `ldk up`.', 'live', 'Run `ldk plan dev --gateway live` or `ldk up`.'],
  ['`ldk run --force`, `ldk plan`', 'a b', "`ldk run --force --gateway 'a b'`, `ldk plan --gateway 'a b'`"],
  ['As in `ldk plan dev --gateway …`.', 'live', 'As in `ldk plan dev --gateway …`.'],
  ['Run `ldk plan`.', undefined, 'Run `ldk plan`.'],
])('%s on %s', (advice, gateway, expected) => {
  expect(onGateway(advice, gateway)).toBe(expected);
});

test.each([
  ['--gateway', onGateway],
  ['--connection', onConnection],
])('just the commands that take %s are given it', (flag, onCluster) => {
  const { commands } = buildProgram(declarations, execute);
  const given = commands.filter((command) => onCluster(`\`ldk ${command.name()}\``, 'g').includes(flag));
  const taking = commands.filter(({ options }) => options.some(({ long }) => long === flag));
  expect(given.map((command) => command.name())).toEqual(taking.map((command) => command.name()));
});

test.each([
  ['dev', 'prod', '`ldk run dev --force`, `ldk plan dev` or `ldk plan other`'],
  ['prod', 'dev', '`ldk run prod --force`, `ldk plan prod` or `ldk plan other`'],
  ['prod', 'prod', '`ldk run --force`, `ldk plan` or `ldk plan other`'],
])(
  'advice about %s stays in that environment, where the default is %s',
  (environment, byDefault, expected) => {
    expect(inEnvironment('`ldk run --force`, `ldk plan` or `ldk plan other`', environment, byDefault)).toBe(
      expected,
    );
  },
);

test('a command at the end of a pipe is given it too', () => {
  expect(onConnection('As in `jq .data FILE | ldk ingest - TABLE`.', 'dosi:main')).toBe(
    "As in `jq .data FILE | ldk ingest - TABLE --connection 'dosi:main'`.",
  );
});

test('no advice for a fault on another cluster names a command that cannot go there', () => {
  const server = { url: new URL('https://h'), place: { file: 'config.ini' } };
  const fixFor = (errorName) =>
    explainFailure({ errorName, errorType: 'INTERNAL_ERROR' }, 'id', sql`SELECT 1`, server).fix;
  const source = readFileSync(new URL('../../src/core/trino/explain-failure.ts', import.meta.url), 'utf8');
  const names = [...source.matchAll(/^ {2}([A-Z_]+):/gm)].map(([, name]) => name);
  const advised = [...names, 'ANY_OTHER'].flatMap((name) => fixFor(name).match(/`ldk \w+/g) ?? []);
  expect(advised).toEqual(['`ldk sql']);
});

test("a command's result and its error both repeat the gateway", async () => {
  const { root } = scratchProject({
    'config.yaml': `gateways:
  local: { connection: { type: trino, catalog: lakehouse } }
  live: { connection: { type: trino, catalog: lakehouse, host: 127.0.0.1, user: me } }
model_defaults: { dialect: trino }
`,
  });
  const writes = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockReturnValue(true),
  );
  onTestFinished(() => {
    vi.restoreAllMocks();
    process.exitCode = undefined;
  });
  for (const command of ['environments', 'audit'])
    await buildProgram(declarations, execute).parseAsync(['-C', root, command, '--gateway', 'live'], {
      from: 'user',
    });
  const [result, error] = writes.map(({ mock }) => mock.calls.join(''));
  expect(result).toContain('`ldk plan --gateway live` makes prod');
  expect(error).toContain('Run `ldk plan --gateway live` first.');
});
