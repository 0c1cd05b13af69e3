import { execa } from 'execa';
import { expect, test } from 'vitest';
import { loadDeclarations } from '../../src/cli/commands.ts';
import { menusOf } from '../../src/cli/completion/menu.ts';
import { SCRIPTS } from '../../src/cli/completion/scripts.ts';
import { execute } from '../../src/cli/execute.ts';
import { buildProgram } from '../../src/cli/program.ts';
import { folderWith } from '../project/folder.ts';

const declarations = await loadDeclarations();

const program = buildProgram(declarations, execute);

test.each([
  ['ch', ['check']],
  ['-C plan --json rol', ['rollback']],
  ['plan dev --auto', ['--auto-apply']],
  ['check --format j', ['json', 'junit']],
  ['check --format = j', ['json', 'junit']],
  ['check --verb', ['--verbose']],
  ['completion ', ['bash', 'zsh', 'fish']],
  ['-C my', ['my project']],
  ['run --start ', []],
])('bash completes `ldk %s`', async (typed, expected) => {
  const ask = 'COMP_WORDS=(ldk "$@"); COMP_CWORD=$#; _ldk; printf "%s\\n" "${COMPREPLY[@]}"';
  const script = `${SCRIPTS.bash(menusOf(program))}\n${ask}`;
  const { stdout } = await execa('bash', ['-s', '--', ...typed.split(' ')], {
    input: script,
    cwd: folderWith({ 'my project/a': '' }),
  });
  expect(stdout.split('\n').filter(Boolean)).toEqual(expected);
});

test.each(['zsh', 'fish'])('the %s script has every command and flag', (shell) => {
  const script = SCRIPTS[shell](menusOf(program));
  for (const command of program.commands) {
    for (const word of [command.name(), ...command.options.map(({ long }) => long.slice(2))])
      expect(script).toContain(word);
  }
});
