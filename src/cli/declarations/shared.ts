import type { OptionDeclaration } from '../command.ts';

// The arguments and flags that several commands take.

export const environmentArgument = { env: 'the environment (default: prod, or default_target_environment)' };

export const gateway: OptionDeclaration = {
  flags: '--gateway <name>',
  help: 'work on the cluster that this gateway of config.yaml names, not on the local one',
};

/** For a command that reaches no cluster. */
export const gatewaySettings: OptionDeclaration = {
  ...gateway,
  help: 'read the project with the catalog, variables and defaults of this gateway',
};

export const connection: OptionDeclaration = {
  flags: '--connection <name>',
  help: "work on the cluster that this profile names, in Dosi's datasources or VDK's config.ini",
};

export const lineageLog: OptionDeclaration = {
  flags: '--lineage-log <file>',
  help: 'append an OpenLineage event for each statement that reads or writes a table',
};

export const runtime: OptionDeclaration = {
  flags: '--runtime <runtime>',
  help: 'where the nodes run; auto prefers Docker',
  choices: ['auto', 'docker', 'native'],
};

export const port: OptionDeclaration = {
  flags: '--port <port>',
  help: "the coordinator's port on 127.0.0.1",
  type: 'integer',
};

export const rowFormat: OptionDeclaration = {
  flags: '--format <format>',
  help: 'how to print rows (default: table)',
  choices: ['table', 'csv', 'json'],
};

export const executionTime: OptionDeclaration = {
  flags: '--execution-time <time>',
  help: 'the time to treat as now',
};

export const engine: OptionDeclaration = {
  flags: '--engine <engine>',
  help: 'what builds the models (default: ldk, or engine in ldk.yaml)',
  choices: ['ldk', 'vulcan', 'sqlmesh'],
};

export const allowOptions: readonly OptionDeclaration[] = [
  {
    flags: '--allow-destructive-model <selector>',
    help: "accept a change that loses these models' history",
    type: 'list',
  },
  {
    flags: '--allow-additive-model <selector>',
    help: 'accept new columns in these models, despite on_additive_change',
    type: 'list',
  },
];
