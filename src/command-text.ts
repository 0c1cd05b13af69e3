/** A command in backquotes that takes `--gateway`. */
const HINT = /`ldk (?:audit|lineage|plan|query|rollback|run|sql|test)(?: [^`]*)?(?=`)/g;

/** Makes the commands that `advice` suggests reach the same cluster as the one that was typed. */
export function onGateway(advice: string, gateway: string | undefined): string {
  if (gateway === undefined) return advice;
  return advice.replace(HINT, (command) =>
    command.includes('--gateway') ? command : `${command} --gateway ${shellWord(gateway)}`,
  );
}

/** One word for a POSIX shell, in quotes only if it needs them. */
export function shellWord(text: string): string {
  return /^[\w.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
