import type { Declaration } from '../command.ts';
import { connection, gateway, lineageLog } from './target.ts';

export const dataCommands: readonly Declaration[] = [
  {
    usage: 'sql [sql]',
    summary: 'Run SQL from the argument, a file, standard input or a prompt',
    options: [
      { flags: '-f, --file <file>', help: 'read the statements from a file' },
      {
        flags: '--format <format>',
        help: 'how to print rows (default: table)',
        choices: ['table', 'csv', 'json'],
      },
      gateway,
      connection,
      lineageLog,
    ],
    load: () => import('../commands/sql.ts'),
  },
];
