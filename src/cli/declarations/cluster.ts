import type { Declaration } from '../command.ts';
import { allowOptions, engine, executionTime, port, runtime } from './shared.ts';

export const clusterCommands: readonly Declaration[] = [
  {
    usage: 'up',
    summary: 'Start the cluster, load the fixtures and build the models',
    options: [
      {
        flags: '--workers <count>',
        help: 'how many workers, for this start only; with 0 the coordinator does the work',
        type: 'integer',
      },
      port,
      runtime,
      { flags: '--no-models', help: 'stop after the fixtures' },
      { flags: '--watch', help: 'keep running: apply each save, and show the first rows of what changed' },
      executionTime,
      ...allowOptions,
      engine,
    ],
  },
  {
    usage: 'down',
    summary: 'Stop the cluster and keep its data',
  },
  {
    usage: 'status',
    summary: 'Show the cluster and its nodes; exits 1 unless it is ready',
  },
  {
    usage: 'logs [node]',
    summary: "Show the nodes' logs",
    arguments: { node: 'only this one, such as coordinator or worker-1' },
    options: [
      { flags: '-f, --follow', help: 'keep showing new lines' },
      { flags: '-n, --tail <lines>', help: "only this many of each node's earlier lines", type: 'integer' },
    ],
  },
  {
    usage: 'env',
    summary: 'Print the TRINO_* variables, for eval "$(ldk env)"',
  },
  {
    usage: 'reset',
    summary: 'Stop the cluster, and delete its data and state; snapshots stay',
  },
  {
    usage: 'snapshot <action> [name]',
    summary: "Save, restore, list or delete copies of the cluster's data and state",
    arguments: { action: 'what to do', name: "the snapshot's name (default for save: the time)" },
    choices: ['save', 'restore', 'list', 'delete'],
  },
];
