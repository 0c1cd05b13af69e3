import { expect, onTestFinished, test, vi } from 'vitest';
import { buildProgram } from '../../src/cli/program.ts';
import { onGateway } from '../../src/command-text.ts';
import { scratchProject } from '../support/scratch-project.ts';

test.each([
  ['Run `ldk plan dev` or `ldk up`.', 'live', 'Run `ldk plan dev --gateway live` or `ldk up`.'],
  ['`ldk run --force`, `ldk plan`', 'a b', "`ldk run --force --gateway 'a b'`, `ldk plan --gateway 'a b'`"],
  ['As in `ldk plan dev --gateway …`.', 'live', 'As in `ldk plan dev --gateway …`.'],
  ['Run `ldk plan`.', undefined, 'Run `ldk plan`.'],
])('%s on %s', (advice, gateway, expected) => {
  expect(onGateway(advice, gateway)).toBe(expected);
});

test('only a command that takes --gateway is given it', () => {
  const given = buildProgram().commands.filter((command) =>
    onGateway(`\`ldk ${command.name()}\``, 'g').includes('--gateway'),
  );
  expect(given).toHaveLength(8);
  for (const { options } of given) expect(options.map(({ long }) => long)).toContain('--gateway');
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
    await buildProgram().parseAsync(['-C', root, command, '--gateway', 'live'], { from: 'user' });
  const [result, error] = writes.map(({ mock }) => mock.calls.join(''));
  expect(result).toContain('`ldk plan --gateway live` makes prod');
  expect(error).toContain('Run `ldk plan --gateway live` first.');
});
