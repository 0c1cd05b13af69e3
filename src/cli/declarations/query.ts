import type { Declaration } from '../command.ts';
import { gateway } from './target.ts';

export const queryCommand: Declaration = {
  usage: 'query',
  summary: 'Ask the semantic layer for numbers, or with no flags list what it has',
  options: [
    { flags: '-m, --metrics <names>', help: 'metrics and model.measure, separated by commas', type: 'list' },
    { flags: '-g, --group-by <names>', help: 'model.dimension, or model.time.month', type: 'list' },
    {
      flags: '-w, --where <condition>',
      help: `such as "orders.status = 'paid'"; may test measures too`,
      type: 'list',
    },
    { flags: '--segments <names>', help: 'keep only the rows in each model.segment', type: 'list' },
    { flags: '--grain <period>', help: 'group by hour, day, week, month, quarter, year, …' },
    { flags: '--start <time>', help: 'the first day or time to include' },
    { flags: '--end <time>', help: 'the last day or time to include' },
    { flags: '--range <phrase>', help: "a time range such as 'last month' or 'last 7 days'" },
    {
      flags: '--time <dimension>',
      help: "the time that the grain and the range are about (default: the metric's ts)",
    },
    { flags: '--timezone <zone>', help: 'where days begin and end (default: UTC)' },
    { flags: '--order <names>', help: 'sort by these; name:desc sorts downwards', type: 'list' },
    { flags: '--limit <rows>', help: 'at most this many rows (default: all)', type: 'integer' },
    { flags: '--offset <rows>', help: 'skip this many rows', type: 'integer' },
    { flags: '--join-path <models>', help: 'models to join through, where there are two ways', type: 'list' },
    { flags: '--sql', help: 'print the SQL instead of running it' },
    { flags: '--env <name>', help: 'the environment to read (default: prod)' },
    {
      flags: '--format <format>',
      help: 'how to print rows (default: table)',
      choices: ['table', 'csv', 'json'],
    },
    gateway,
  ],
  load: () => import('../commands/query.ts'),
};
