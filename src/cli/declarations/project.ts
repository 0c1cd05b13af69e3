import type { Declaration } from '../command.ts';
import { engine, executionTime } from './models.ts';
import { gateway } from './target.ts';

export const projectCommands: readonly Declaration[] = [
  {
    usage: 'init [dir]',
    summary: 'Start a project that needs no credentials',
    options: [
      { flags: '--name <name>', help: "the project's name (default: the folder's)" },
      { flags: '--workers <count>', help: 'how many workers (default: 2)', type: 'integer' },
      { flags: '--catalogs <names>', help: 'catalogs to add: tpch, memory or none (default: tpch)' },
      { flags: '--adopt', help: "use the folder's hand-written catalog/*.properties, without asking" },
      { flags: '--no-adopt', help: 'leave those files unused' },
      { flags: '--port <port>', help: "the coordinator's port on 127.0.0.1", type: 'integer' },
      { flags: '--runtime <runtime>', help: 'where the nodes run', choices: ['auto', 'docker', 'native'] },
    ],
    load: () => import('../commands/init.ts'),
  },
  {
    usage: 'check',
    summary: 'Verify the machine, the cluster, the project and its deploy manifest',
    options: [
      { flags: '--strict', help: 'also fail on warnings, and on live rules that could not run' },
      { flags: '--fix', help: 'mend what has one right answer, keeping comments and layout' },
      { flags: '--no-live', help: 'leave out the rules that ask the cluster' },
      { flags: '--skip <rule>', help: 'turn this rule off', type: 'list' },
      {
        flags: '--format <format>',
        help: 'how to print it (default: text)',
        choices: ['text', 'json', 'junit', 'github'],
      },
      engine,
      executionTime,
      gateway,
    ],
    load: () => import('../commands/check.ts'),
  },
  {
    usage: 'completion <shell>',
    summary: 'Print the script that completes commands and flags in bash, zsh or fish',
    choices: ['bash', 'zsh', 'fish'],
    load: async (program) => (await import('../commands/completion.ts')).completionOf(program),
  },
];
