const DATA_COMMANDS = ['sql', 'ingest', 'scd1', 'scd2'];
const MODEL_COMMANDS = [
  ...['plan', 'run', 'migrate', 'rollback', 'environments', 'janitor', 'render', 'lineage'],
  ...['test', 'audit', 'lint', 'check', 'query'],
];

/** Makes the commands that `advice` suggests reach the same cluster as the one that was typed. */
export function onGateway(advice: string, gateway: string | undefined): string {
  return withFlag(advice, [...MODEL_COMMANDS, ...DATA_COMMANDS], '--gateway', gateway);
}

/** The same for a named connection, which only the data commands take. */
export function onConnection(advice: string, connection: string | undefined): string {
  return withFlag(advice, DATA_COMMANDS, '--connection', connection);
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
