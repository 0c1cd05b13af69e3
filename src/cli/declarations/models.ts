import type { Declaration } from '../command.ts';

export const modelCommands: readonly Declaration[] = [
  {
    usage: 'render <model>',
    summary: "Print a model's SQL with its macros expanded",
    options: [
      {
        flags: '-s, --start <time>',
        help: 'the start of the window (default: one cron period before its end)',
      },
      { flags: '-e, --end <time>', help: 'the end of the window; a date includes that day' },
      { flags: '--execution-time <time>', help: 'the time to treat as now' },
    ],
    load: () => import('../commands/render.ts'),
  },
  {
    usage: 'lineage [model]',
    summary: 'Show which models read which tables',
    options: [
      {
        flags: '--format <format>',
        help: 'how to print it (default: tree)',
        choices: ['tree', 'mermaid', 'json'],
      },
    ],
    load: () => import('../commands/lineage.ts'),
  },
];
