// The arguments and flags that several commands take.

export const environmentArgument = {
  env: 'the environment (default: the one that `ldk use` shows, at first prod)',
};

export const gateway = {
  flags: '--gateway <name>',
  help: 'work on the cluster that this gateway of config.yaml names, not on the local one',
} as const;

/** For a command that reaches no cluster. */
export const gatewaySettings = {
  ...gateway,
  help: 'read the project with the catalog, variables and defaults of this gateway',
} as const;

export const connection = {
  flags: '--connection <name>',
  help: "work on the cluster that this profile names, in Dosi's datasources or VDK's config.ini",
} as const;

export const lineageLog = {
  flags: '--lineage-log <file>',
  help: 'append an OpenLineage event for each statement that reads or writes a table',
} as const;

export const runtime = {
  flags: '--runtime <runtime>',
  help: 'where the nodes run; auto prefers Docker',
  choices: ['auto', 'docker', 'native'],
} as const;

export const port = {
  flags: '--port <port>',
  help: "the coordinator's port on 127.0.0.1",
  type: 'integer',
} as const;

export const rowFormat = {
  flags: '--format <format>',
  help: 'how to print rows (default: table)',
  choices: ['table', 'csv', 'json'],
} as const;

export const executionTime = {
  flags: '--execution-time <time>',
  help: 'the time to treat as now',
} as const;

export const engine = {
  flags: '--engine <engine>',
  help: 'what builds the models (default: ldk, or engine in ldk.yaml)',
  choices: ['ldk', 'vulcan', 'sqlmesh'],
} as const;

export const stubSources = {
  flags: '--stub-sources',
  help: 'first write an empty fixture and a declaration for each source table that does not exist',
} as const;

export const allowOptions = [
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
] as const;

export const keepGoing = {
  flags: '--keep-going',
  help: 'leave each model that fails as it was, with its downstream, and build the rest',
} as const;

export const timeOptions = [
  { flags: '-s, --start <time>', help: 'load nothing earlier' },
  { flags: '-e, --end <time>', help: 'load nothing later; a date includes that day' },
  executionTime,
  { flags: '--ignore-cron', help: 'load every finished interval, without waiting for the next cron tick' },
] as const;

export const modelOption = { flags: '--model <selector>', help: 'only these models', type: 'list' } as const;

export const targetOptions = [gateway, connection, lineageLog] as const;

export const dimensionArguments = {
  source: 'the table or view to read, as [catalog.]schema.table',
  target: 'the dimension, which is created if it does not exist',
};
