import type { Declaration } from '../command.ts';
import { environmentArgument, gateway, rowFormat } from './shared.ts';

export const semanticCommands: readonly Declaration[] = [
  {
    usage: 'query',
    summary: 'Ask the semantic layer for numbers, or with no flags list what it has',
    options: [
      {
        flags: '-m, --metrics <names>',
        help: 'metrics and model.measure, separated by commas',
        type: 'list',
      },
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
        help: 'the time dimension that --grain, --start, --end and --range are about',
      },
      { flags: '--timezone <zone>', help: 'where days begin and end (default: UTC)' },
      { flags: '--order <names>', help: 'sort by these; name:desc sorts downwards', type: 'list' },
      { flags: '--limit <rows>', help: 'at most this many rows (default: all)', type: 'integer' },
      { flags: '--offset <rows>', help: 'skip this many rows', type: 'integer' },
      {
        flags: '--join-path <models>',
        help: 'models to join through, where there are two ways',
        type: 'list',
      },
      { flags: '--sql', help: 'print the SQL instead of running it' },
      { flags: '--env <env>', help: environmentArgument.env },
      rowFormat,
      gateway,
    ],
  },
  {
    usage: 'serve [env]',
    summary: 'Serve the semantic layer over REST, GraphQL and MySQL, with a web page',
    arguments: environmentArgument,
    options: [
      { flags: '--port <port>', help: 'for REST, GraphQL and the page (default: 8000)', type: 'integer' },
      { flags: '--mysql-port <port>', help: 'for MySQL clients (default: 3307)', type: 'integer' },
      {
        flags: '--host <address>',
        help: 'where to listen; beyond this machine it needs LDK_API_TOKEN (default: 127.0.0.1)',
      },
    ],
  },
  {
    usage: 'mcp [env]',
    summary: 'Give an AI assistant the project as MCP tools, over standard input and output',
    arguments: environmentArgument,
  },
];
