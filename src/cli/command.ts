import type { Command as Program } from 'commander';
import type { UserError } from '../core/errors.ts';
import type { Progress } from '../core/progress.ts';

/** What a file in `commands/` exports. */
export interface Command {
  readonly declaration: Declaration;
  run(context: CommandContext, options: object, args: readonly string[]): Promise<Outcome>;
}

/** A command as help, completion and argument parsing see it. It is plain data. */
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
  readonly type?: keyof ValueTypes;
}

/** By their heading in the help. */
export type DeclarationGroups = Readonly<Record<string, readonly Declaration[]>>;

/** The parsed options of a command: `--select-model <selector>` is `selectModel`, and `--no-diff` is `diff`. */
export type OptionsOf<D> = D extends { readonly options: readonly (infer O)[] }
  ? { readonly [Each in O as CamelCase<NameOf<Each>>]?: ValueOf<Each> } & {
      readonly [Name in OnByDefault<O> as CamelCase<Name>]: boolean;
    }
  : object;

type NameOf<O> = O extends { readonly flags: `${string}--${infer Long}` }
  ? Long extends `${infer Name} <${string}` | `no-${infer Name}`
    ? Name
    : Long
  : never;

/** Those that have a `--no-` form and no other. */
type OnByDefault<O> = Exclude<NameOf<Extract<O, Negation>>, NameOf<Exclude<O, Negation>>>;
type Negation = { readonly flags: `--no-${string}` };

type CamelCase<Name> = Name extends `${infer Word}-${infer Rest}`
  ? `${Word}${Capitalize<CamelCase<Rest>>}`
  : Name & string;

type ValueOf<O> = O extends { readonly choices: readonly (infer Choice)[] }
  ? Choice
  : O extends { readonly type: infer Type extends keyof ValueTypes }
    ? ValueTypes[Type]
    : O extends { readonly flags: `${string}<${string}` }
      ? string
      : boolean;

interface ValueTypes {
  readonly integer: number;
  readonly list: readonly string[];
}

/** A command line that has been parsed. */
export interface Call {
  readonly program: Program;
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

export interface CommandContext {
  /** The parser, which knows every command. */
  readonly program: Program;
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
  write(text: string | Uint8Array): Promise<void>;
  /** For output that was cut: the command goes on, and then ends with this error. */
  failAtEnd(error: UserError): void;
}

/** A command's result in both forms; `--json` picks one. A command that streamed its result gives neither. */
export interface Outcome {
  readonly text?: string;
  readonly json?: unknown;
  readonly failed?: boolean;
}
