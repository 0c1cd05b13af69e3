import type { Declaration } from '../command.ts';
import { environmentArgument, executionTime, gateway, gatewaySettings } from './shared.ts';

const modelOption = { flags: '--model <selector>', help: 'only these models', type: 'list' } as const;

export const qualityCommands: readonly Declaration[] = [
  {
    usage: 'test [pattern]',
    summary: 'Run the unit tests in tests/ on Trino',
    arguments: { pattern: 'only the tests whose name, model or file contains this' },
    options: [gateway],
  },
  {
    usage: 'audit [env]',
    summary: 'Show the results of audits and data quality rules; exits 1 if one failed or has not run',
    arguments: environmentArgument,
    options: [
      modelOption,
      { flags: '--run', help: 'first run them all, on the published tables' },
      { flags: '--profiles', help: 'show column profiles too' },
      { ...executionTime, help: 'the time that --run treats as now' },
      gateway,
    ],
  },
  {
    usage: 'lint',
    summary: 'Check the models against the linter rules, without a cluster',
    options: [modelOption, gatewaySettings],
  },
];
