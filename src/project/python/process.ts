import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';

/** A line of the program's output, or its end. */
export type Output = { readonly line: string } | { readonly ended: string; readonly stderr: string };

/** A program that reads and writes lines. It keeps nobody alive, and its input closes when ldk ends. */
export interface LineProcess {
  send(line: string): void;
  /** Blocks until there is output. Undefined after `ms` without any. */
  next(ms: number): Output | undefined;
  /** Whether ldk must stay alive for its output. */
  hold(isAwaited: boolean): void;
  kill(): void;
}

export interface Command {
  readonly program: string;
  readonly args: readonly string[];
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
}

interface RelayData {
  readonly command: Command;
  readonly port: MessagePort;
  readonly posted: Int32Array;
}

/** SQL is rendered synchronously, and Node cannot block on a child's pipe. So a thread holds the pipes. */
export function startProcess(command: Command, onOutput: (output: Output) => void): LineProcess {
  const { port1: port, port2 } = new MessageChannel();
  const posted = new Int32Array(new SharedArrayBuffer(4));
  const workerData: RelayData = { command, port: port2, posted };
  new Worker(`(${relay})()`, { eval: true, workerData, transferList: [port2], execArgv: [] }).unref();
  port.on('message', onOutput).unref();
  return {
    send: (line) => port.postMessage(line),
    next(ms) {
      const seen = Atomics.load(posted, 0);
      const waiting = receiveMessageOnPort(port);
      if (waiting) return waiting.message;
      return Atomics.wait(posted, 0, seen, ms) === 'timed-out' ? undefined : this.next(ms);
    },
    hold: (isAwaited) => (isAwaited ? port.ref() : port.unref()),
    kill: () => port.postMessage(null),
  };
}

/** Runs in the thread, from its text, so it can use nothing else of this file. */
function relay(): void {
  const { command, port, posted }: RelayData = process.getBuiltinModule('node:worker_threads').workerData;
  const post = (output: Output): void => {
    port.postMessage(output);
    Atomics.add(posted, 0, 1);
    Atomics.notify(posted, 0);
  };
  const { program, args, cwd, env } = command;
  const child = process.getBuiltinModule('node:child_process').spawn(program, args, { cwd, env });
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    stderr = (stderr + text).slice(-4_000);
  });
  process
    .getBuiltinModule('node:readline')
    .createInterface(child.stdout)
    .on('line', (line) => post({ line }));
  const end = (ended: string): void => {
    post({ ended, stderr });
    port.close();
  };
  child.stdin.on('error', () => {});
  child.on('error', ({ message }) => end(`could not be started (${message})`));
  // Not `close`: a program that the child started may hold its pipes open.
  child.on('exit', (status, signal) =>
    setTimeout(end, 50, signal ? `was ended by ${signal}` : `exited with status ${status}`),
  );
  port.on('message', (line) => (line === null ? child.kill('SIGKILL') : child.stdin.write(`${line}\n`)));
}
