import type { Declaration } from '../command.ts';
import { engine, executionTime, gateway, port, runtime } from './shared.ts';

export const projectCommands: readonly Declaration[] = [
  {
    usage: 'init [dir]',
    summary: 'Create a starter project that needs no credentials',
    arguments: { dir: 'the folder to create it in (default: the current one)' },
    options: [
      { flags: '--name <name>', help: "the project's name (default: the folder's)" },
      {
        flags: '--workers <count>',
        help: 'how many workers; with 0 the coordinator does the work (default: 2)',
        type: 'integer',
      },
      {
        flags: '--catalogs <names>',
        help: 'catalogs to add, separated by commas: tpch, memory or none (default: tpch)',
      },
      { flags: '--adopt', help: "use the folder's hand-written catalog/*.properties, without asking" },
      { flags: '--no-adopt', help: 'leave those files unused' },
      port,
      runtime,
    ],
  },
  {
    usage: 'check',
    summary: 'Verify the machine, the cluster, the project and its deploy manifest',
    options: [
      { flags: '--strict', help: 'also fail on warnings, and on rules that needed a cluster and had none' },
      { flags: '--fix', help: 'mend what has one right answer, keeping comments and layout' },
      { flags: '--no-live', help: 'leave out the rules that ask the cluster' },
      { flags: '--skip <rules>', help: 'turn these rules off, separated by commas', type: 'list' },
      {
        flags: '--format <format>',
        help: 'how to print it (default: text)',
        choices: ['text', 'json', 'junit', 'github'],
      },
      engine,
      { ...executionTime, help: "the time against which the manifest's endOn is judged" },
      gateway,
    ],
  },
  {
    usage: 'completion <shell>',
    summary: 'Print the script that completes commands and flags in bash, zsh or fish',
    arguments: { shell: 'the shell to write it for' },
    choices: ['bash', 'zsh', 'fish'],
  },
];
