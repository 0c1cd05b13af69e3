import { readdirSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { COMMANDS, loadDeclarations } from '../../src/cli/commands.ts';
import { execute } from '../../src/cli/execute.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { notAppliedText } from '../../src/cli/reports/plan.ts';
import { scratchProject } from '../support/scratch-project.ts';

const declarations = await loadDeclarations();

/** Runs a command line in this process. */
async function ldk(...args: string[]) {
  const writes = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockReturnValue(true),
  );
  const signals = vi.spyOn(process, 'on').mockReturnThis();
  const exit = vi.spyOn(process, 'exit').mockImplementation((code) => {
    throw new Error(`exit ${code}: ${writes[1].mock.calls.join('')}`);
  });
  onTestFinished(() => {
    for (const spy of [...writes, signals, exit]) spy.mockRestore();
    process.exitCode = undefined;
  });
  await buildProgram(declarations, execute).parseAsync(args, { from: 'user' });
  const [stdout, stderr] = writes.map(({ mock }) => mock.calls.join(''));
  return { exitCode: process.exitCode, stdout, stderr };
}

const newRoot = () =>
  scratchProject({ 'config.yaml': '', 'models/a.sql': 'MODEL (name s.a); SELECT 1 AS n' }).root;

test.each(['-year', '-Value', '-Cost', '--json'])("%s after a flag is that flag's value", async (value) => {
  const { stdout, stderr } = await ldk('-C', newRoot(), 'render', 'a', '--start', value);
  expect([stdout, stderr]).toEqual(['', expect.stringContaining(value)]);
});

test.each([
  ['-C ROOT --json lineage'],
  ['lineage --json -C ROOT'],
  ['-C elsewhere --json lineage --dir=ROOT'],
])('the flags of every command work in `ldk %s`', async (line) => {
  const root = newRoot();
  const { stdout } = await ldk(...line.split(' ').map((word) => word.replace('ROOT', root)));
  expect(JSON.parse(stdout).nodes).toMatchObject([{ name: 'lakehouse.s.a' }]);
});

test.each([
  ['check --json --format junit', 'disagree'],
  ['lineage --json --format mermaid', 'disagree'],
  ['sql --json --format csv', 'disagree'],
  ['render a --start soonish', 'soonish'],
  ['plan -r a --select-model a', 'cannot be combined'],
  ['reset --verbose', '--yes'],
])('`ldk %s` is wrong usage, even with no cluster', async (line, message) => {
  expect(await ldk('-C', newRoot(), ...line.split(' '))).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(message),
  });
});

test('a number that a double would round is refused', async () => {
  await expect(ldk('query', '--offset', '9007199254740993')).rejects.toThrow(/^exit 2: .*whole number/);
});

test('help explains every argument', () => {
  const unexplained = buildProgram(declarations, execute).commands.filter(({ registeredArguments }) =>
    registeredArguments.some(({ description }) => !description),
  );
  expect(unexplained.map((command) => command.name())).toEqual([]);
});

test('after --explain, no other flag would apply the plan', () => {
  expect(notAppliedText({ explain: true }, '--auto-apply')).toContain('leave out --explain');
  expect(notAppliedText({}, '--yes')).toContain('add --yes');
});

test('each file in commands/ is listed, under the name that it declares', () => {
  const declared = buildProgram(declarations, execute).commands.map((command) => command.name());
  expect(declared).toEqual(Object.values(COMMANDS).flatMap(Object.keys));
  expect(declared.map((name) => `${name}.ts`).sort()).toEqual(readdirSync('src/cli/commands').sort());
});
