import type { Command } from 'commander';
import type { UserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';

/** A command as help and argument parsing see it. `handlers.ts` names its code. */
export interface Declaration {
  /** With its arguments, such as `plan [env]`. */
  readonly usage: string;
  readonly summary: string;
  /** The help for each argument, by its name in `usage`. */
  readonly arguments?: Readonly<Record<string, string>>;
  /** The values that its first argument may have, where those are fixed. */
  readonly choices?: readonly string[];
  readonly options?: readonly OptionDeclaration[];
}

export interface OptionDeclaration {
  readonly flags: string;
  readonly help: string;
  readonly choices?: readonly string[];
  /** A `list` flag may be repeated. */
  readonly type?: 'integer' | 'list';
}

/** A command line that has been parsed. */
export interface Call {
  readonly program: Command;
  readonly name: string;
  /** The global ones and the command's own. */
  readonly flags: Flags;
  readonly args: readonly string[];
}

/** The flags that the context is made from. */
interface Flags {
  readonly dir?: string;
  readonly json?: boolean;
  readonly yes?: boolean;
  readonly verbose?: boolean;
  readonly gateway?: string;
  readonly connection?: string;
  readonly env?: string;
}

export type Execute = (call: Call) => Promise<void>;

export type Handler<Options> = (
  context: CommandContext,
  options: Options,
  args: readonly string[],
) => Promise<Outcome>;

export interface CommandContext {
  /** Absolute: `-C`, or the working directory. */
  readonly dir: string;
  readonly json: boolean;
  readonly yes: boolean;
  readonly verbose: boolean;
  /** As typed after `--gateway` or `--connection`, for hints to repeat. */
  readonly gateway?: string | undefined;
  readonly connection?: string | undefined;
  /** The same for the argument `[env]` or `--env`. */
  readonly environment?: string | undefined;
  /** Whether someone is there to answer a prompt. */
  readonly interactive: boolean;
  /** Aborted by Ctrl-C. */
  readonly signal: AbortSignal;
  readonly progress: Progress;
  /** For results that stream, or that must show before a question. Resolves when there is room for more. */
  write(text: string): Promise<void>;
  /** For output that was cut: the command goes on, and then ends with this error. */
  failAtEnd(error: UserError): void;
}

/** A command's result in both forms; `--json` picks one. A command that streamed its result gives neither. */
export interface Outcome {
  readonly text?: string;
  readonly json?: unknown;
  readonly failed?: boolean;
}
