const DATA_COMMANDS = ['sql', 'ingest', 'scd1', 'scd2', 'diff', 'catalog', 'profile'];
const MODEL_COMMANDS = [
  ...['plan', 'run', 'migrate', 'rollback', 'environments', 'janitor', 'render', 'lineage'],
  ...['test', 'audit', 'lint', 'check', 'query', 'pull'],
];

/** Makes the commands that `advice` suggests reach the same cluster as the one that was typed. */
export function onGateway(advice: string, gateway: string | undefined): string {
  return withFlag(advice, [...MODEL_COMMANDS, ...DATA_COMMANDS], '--gateway', gateway);
}

/** The same for a named connection, which only the data commands take. */
export function onConnection(advice: string, connection: string | undefined): string {
  return withFlag(advice, DATA_COMMANDS, '--connection', connection);
}

/** Makes the commands that `advice` suggests work on this environment, where they would otherwise change the default one. */
export function inEnvironment(
  advice: string,
  environment: string,
  defaultEnvironment: string = 'prod',
): string {
  if (environment === 'prod' && defaultEnvironment === 'prod') return advice;
  const named = advice.replace(
    /`ldk (?:plan|run|rollback|audit)(?=`| -)/g,
    (command) => `${command} ${environment}`,
  );
  // `up` takes no environment, and always plans the default one.
  return environment === defaultEnvironment
    ? named
    : named.replace(/`ldk up(?=`| -)(?![^`]*--no-models)/g, '`ldk up --no-models');
}

/** The command that builds an environment's models for the first time. */
export function firstBuild(environment: string): string {
  return environment === 'prod' ? '`ldk up`' : `\`ldk plan ${environment}\``;
}

/** A command counts only in backquotes, alone or at the end of a pipe. */
function withFlag(
  advice: string,
  commands: readonly string[],
  flag: string,
  value: string | undefined,
): string {
  if (value === undefined) return advice;
  const hint = new RegExp(`(?<=\`|\\| )ldk (?:${commands.join('|')})(?: [^\`]*)?(?=\`)`, 'g');
  return advice.replace(hint, (command) =>
    command.includes(flag) ? command : `${command} ${flag} ${shellWord(value)}`,
  );
}

/** One word for a POSIX shell, in quotes only if it needs them. */
export function shellWord(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
