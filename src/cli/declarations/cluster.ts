import type { Declaration } from '../command.ts';

export const clusterCommands: readonly Declaration[] = [
  {
    usage: 'up',
    summary: 'start the cluster, load the fixtures and build the models',
    options: [
      {
        flags: '--workers <count>',
        help: 'how many workers; with 0 the coordinator does the work',
        type: 'integer',
      },
      { flags: '--port <port>', help: "the coordinator's port on 127.0.0.1", type: 'integer' },
      { flags: '--runtime <runtime>', help: 'where the nodes run', choices: ['auto', 'docker', 'native'] },
      { flags: '--no-models', help: 'stop after the fixtures' },
    ],
    load: () => import('../commands/up.ts'),
  },
  {
    usage: 'down',
    summary: 'stop the cluster and keep its data',
    load: () => import('../commands/down.ts'),
  },
  {
    usage: 'status',
    summary: 'show the cluster and its nodes; exits 1 unless it is ready',
    load: () => import('../commands/status.ts'),
  },
  {
    usage: 'logs [node]',
    summary: "show every node's log, or that of one, such as worker-1",
    options: [
      { flags: '-f, --follow', help: 'keep showing new lines' },
      { flags: '-n, --tail <lines>', help: "only this many of each node's earlier lines", type: 'integer' },
    ],
    load: () => import('../commands/logs.ts'),
  },
  {
    usage: 'env',
    summary: 'print the TRINO_* variables, for eval "$(ldk env)"',
    load: () => import('../commands/env.ts'),
  },
  {
    usage: 'reset',
    summary: 'stop the cluster, and delete its data and state',
    load: () => import('../commands/reset.ts'),
  },
];
