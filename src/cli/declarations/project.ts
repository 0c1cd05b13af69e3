import type { Declaration } from '../command.ts';

export const projectCommands: readonly Declaration[] = [
  {
    usage: 'init [dir]',
    summary: 'start a project that needs no credentials; it never overwrites a file',
    options: [
      { flags: '--name <name>', help: "the project's name (default: the folder's)" },
      { flags: '--workers <count>', help: 'how many workers (default: 2)', type: 'integer' },
      { flags: '--catalogs <names>', help: 'catalogs to add: tpch, memory or none (default: tpch)' },
      { flags: '--port <port>', help: "the coordinator's port on 127.0.0.1", type: 'integer' },
      { flags: '--runtime <runtime>', help: 'where the nodes run', choices: ['auto', 'docker', 'native'] },
    ],
    load: () => import('../commands/init.ts'),
  },
];
