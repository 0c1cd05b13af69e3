import { fileURLToPath } from 'node:url';
import { digest } from '../../core/digest.ts';
import { UserError } from '../../core/errors.ts';
import { packageFile } from '../../core/package-files.ts';
import { loadEnvironment } from '../config/environment.ts';
import { readyInterpreter } from './environment.ts';
import { type Fault, faultError, secretMask } from './faults.ts';
import { type Command, type LineProcess, type Output, startProcess } from './process.ts';

/** SQLMesh, in a child process that starts at the first call. templates/python/ldk_sqlmesh/calls.py lists the calls. */
export interface Python {
  call<T>(name: string, args: unknown, options?: CallOptions): Promise<T>;
  /** For a call that asks nothing back. */
  callSync<T>(name: string, args: unknown): T;
}

export interface CallOptions {
  /** For the questions that the call asks. */
  readonly answer?: (question: unknown) => Promise<unknown>;
  readonly signal?: AbortSignal | undefined;
  /** How long it may give no sign of life. */
  readonly silenceMs?: number;
}

type Reply = { readonly id: number } & (
  | { readonly result: unknown }
  | { readonly error: Fault }
  | { readonly ask: unknown }
  | { readonly at: string | null }
);

interface OpenCall {
  onReply(reply: Reply): void;
  fail(error: unknown): void;
}

const DEFAULT_SILENCE_SECONDS = 120;

const children = new Map<string, Child>();

/** A child is replaced once it has ended, or would be started in another way, as after an edit to `.env`. */
export function pythonFor(root: string): Python {
  const child = (): Child => {
    const command = commandFor(root);
    const running = children.get(root);
    if (running?.serves(command)) return running;
    running?.retire();
    const started = new Child(command);
    children.set(root, started);
    return started;
  };
  return {
    call: async (name, args, options = {}) => child().call(name, args, options),
    callSync: (name, args) => child().callSync(name, args),
  };
}

/** For a call that changes SQLMesh itself: its child has done nothing before, and does nothing after. */
export function callAlone<T>(root: string, name: string, args: unknown, options: CallOptions): Promise<T> {
  const child = new Child(commandFor(root));
  return child.call<T>(name, args, options).finally(() => child.retire());
}

function commandFor(root: string): Command {
  // Those variables would configure SQLMesh's gateways.
  const given = Object.entries(loadEnvironment(root)).filter(([name]) => !/^(SQLMESH|VULCAN)__/i.test(name));
  return {
    program: readyInterpreter(root),
    args: ['-B', '-u', '-X', 'utf8', fileURLToPath(packageFile('templates/python/main.py'))],
    cwd: root,
    env: {
      ...Object.fromEntries(given),
      SQLMESH__DISABLE_ANONYMIZED_ANALYTICS: 'true',
      // The order of a set must not differ between two renderings.
      PYTHONHASHSEED: '0',
      TZ: 'UTC',
    },
  };
}

class Child {
  readonly #command: Command;
  readonly #process: LineProcess;
  readonly #calls = new Map<number, OpenCall>();
  readonly #silenceMs: number;
  #lastId = 0;
  #isRetired = false;
  #hasStarted = false;

  constructor(command: Command) {
    this.#command = command;
    this.#process = startProcess(command, (output) => this.#receive(output));
    this.#silenceMs = (Number(command.env.LDK_PYTHON_TIMEOUT) || DEFAULT_SILENCE_SECONDS) * 1000;
  }

  serves(command: Command): boolean {
    return !this.#isRetired && digest(command) === digest(this.#command);
  }

  /** It ends with its last call. */
  retire(): void {
    this.#isRetired = true;
    if (this.#calls.size === 0) this.#process.kill();
  }

  call<T>(name: string, args: unknown, options: CallOptions): Promise<T> {
    const { answer, signal, silenceMs = this.#silenceMs } = options;
    signal?.throwIfAborted();
    const abort = (): void => this.#end(signal?.reason);
    let timer: NodeJS.Timeout | undefined;
    let refused: unknown;
    const watch = (): void => {
      const ms = this.#limit(silenceMs);
      if (ms < Infinity) timer = setTimeout(() => this.#end(silenceError(ms)), ms).unref();
    };
    signal?.addEventListener('abort', abort);
    return new Promise<T>((resolve, reject) => {
      const respond = async (id: number, question: unknown): Promise<void> => {
        try {
          this.#send({ id, answer: await answer?.(question) });
        } catch (error) {
          refused = error;
          this.#send({ id, refusal: (error as Error).message });
        }
        watch();
      };
      this.#open(name, args, {
        resolve: (result) => resolve(result as T),
        reject: (error, fault) => reject(fault?.kind === 'refusal' ? refused : error),
        onSign: (reply) => {
          clearTimeout(timer);
          if ('ask' in reply) void respond(reply.id, reply.ask);
          else watch();
        },
      });
      watch();
    }).finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
    });
  }

  callSync<T>(name: string, args: unknown): T {
    let outcome: { result: unknown } | { error: unknown } | undefined;
    this.#open(name, args, {
      resolve: (result) => {
        outcome = { result };
      },
      reject: (error) => {
        outcome = { error };
      },
    });
    while (!outcome) {
      const ms = this.#limit(this.#silenceMs);
      const output = this.#process.next(ms);
      if (output) this.#receive(output);
      else this.#end(silenceError(ms));
    }
    if ('error' in outcome) throw outcome.error;
    return outcome.result as T;
  }

  #open(
    name: string,
    args: unknown,
    caller: {
      resolve(result: unknown): void;
      reject(error: unknown, fault?: Fault): void;
      onSign?(reply: Reply): void;
    },
  ): void {
    const id = ++this.#lastId;
    let file: string | undefined;
    const close = (): void => {
      this.#calls.delete(id);
      this.#process.hold(this.#calls.size > 0);
      if (this.#isRetired) this.retire();
    };
    this.#calls.set(id, {
      onReply: (reply) => {
        if ('at' in reply) file = reply.at ?? undefined;
        if ('at' in reply || 'ask' in reply) return caller.onSign?.(reply);
        close();
        if ('result' in reply) caller.resolve(reply.result);
        else caller.reject(faultError(reply.error, this.#command.cwd), reply.error);
      },
      fail: (error) => {
        close();
        caller.reject(
          file && error instanceof UserError
            ? new UserError(error.message, { ...error, place: { file } })
            : error,
        );
      },
    });
    this.#process.hold(true);
    this.#send({ id, call: name, args });
  }

  /** A short limit is meant for the user's code, and importing SQLMesh takes seconds. */
  #limit(ms: number): number {
    return this.#hasStarted ? ms : Math.max(ms, DEFAULT_SILENCE_SECONDS * 1000);
  }

  #send(message: object): void {
    this.#process.send(JSON.stringify(message));
  }

  #receive(output: Output): void {
    if ('line' in output) {
      // A virtual environment's start-up files may print before the child takes its output for itself.
      const reply: Reply | undefined = output.line.startsWith('{"id"') ? JSON.parse(output.line) : undefined;
      this.#hasStarted ||= reply !== undefined;
      if (reply) this.#calls.get(reply.id)?.onReply(reply);
      return;
    }
    // Ctrl-C reaches both, and ldk may be blocked until the child ends.
    if (output.ended.endsWith('SIGINT')) {
      this.#end(new DOMException('Interrupted', 'AbortError'));
      return;
    }
    this.#end(
      new UserError(`Python ${output.ended} in the middle of its work.`, {
        code: 'python',
        details: secretMask(this.#command.cwd)(output.stderr).split('\n').filter(Boolean).slice(-12),
        fix: `Look for code that exits, crashes or runs out of memory. The interpreter was ${this.#command.program}.`,
      }),
    );
  }

  #end(error: unknown): void {
    for (const call of [...this.#calls.values()]) call.fail(error);
    this.retire();
  }
}

function silenceError(ms: number): UserError {
  return new UserError(`Python gave no answer for ${ms / 1000} s, so ldk stopped it.`, {
    code: 'timeout',
    fix: 'Look for an endless loop or a call that waits. LDK_PYTHON_TIMEOUT sets the limit, in seconds.',
  });
}
