import { UserError } from '../../core/errors.ts';
import type { ExternalEngine } from './engines.ts';

export type ExternalCommand = 'migrate' | 'plan' | 'run';

/** By the camelCase names of ldk's flags. A `--no-x` flag makes `x` false. */
export type Flags = Readonly<Record<string, string | boolean | readonly string[] | undefined>>;

const TIME_RANGE = ['--start', '--end', '--ignore-cron'];

/** The flags that the programs share with ldk, or that ldk adds. */
const KNOWN_FLAGS: Readonly<Record<ExternalCommand, readonly string[]>> = {
  migrate: [],
  plan: [
    ...TIME_RANGE,
    ...['--execution-time', '--auto-apply', '--explain', '--no-prompts', '--no-diff', '--run'],
    ...['--select-model', '--restate-model', '--allow-destructive-model', '--allow-additive-model'],
    ...['--skip-tests', '--skip-linter'],
  ],
  run: [...TIME_RANGE, '--select-model', '--no-auto-upstream'],
};

const ON_BY_DEFAULT = new Set(['prompts', 'diff', 'autoUpstream']);

/** The program's command line. A flag that it lacks is refused, never dropped. */
export function programArguments(
  engine: ExternalEngine,
  command: ExternalCommand,
  flags: Flags,
  environment: string | undefined,
): string[] {
  const passed = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === ON_BY_DEFAULT.has(name)) return [];
    const flag = `--${value === false ? 'no-' : ''}${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
    if (!KNOWN_FLAGS[command].includes(flag)) throw unknownFlag(engine, command, flag);
    return typeof value === 'boolean' ? [flag] : [value].flat().map((text) => withValue(engine, flag, text));
  });
  return [command, ...passed, ...(environment === undefined ? [] : [environment])];
}

function withValue(engine: ExternalEngine, flag: string, value: string): string {
  // The program sees the models through links, whose paths match none that git reports.
  if (flag.endsWith('-model') && /\bgit:/.test(value)) {
    throw new UserError(`A git: selector cannot be passed to ${engine}.`, {
      code: 'hand-over',
      fix: `Give ${flag} the models' names or tags.`,
      exitCode: 2,
    });
  }
  return `${flag}=${value}`;
}

function unknownFlag(engine: ExternalEngine, command: ExternalCommand, flag: string): UserError {
  const instead = flag === '--execution-time' ? '`ldk up` can run at that time.' : '';
  return new UserError(`\`${engine} ${command}\` has no ${flag}.`, {
    code: 'hand-over',
    fix: `Leave it out, or use --engine ldk. ${instead}`.trim(),
    exitCode: 2,
  });
}
