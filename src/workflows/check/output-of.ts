import { execFile } from 'node:child_process';

const TIMEOUT_MS = 30_000;

/** What a program prints, or undefined if it is absent or fails. */
export function outputOf(program: string, args: readonly string[]): Promise<string | undefined> {
  return new Promise((resolve) => {
    execFile(program, args, { timeout: TIMEOUT_MS }, (error, stdout) => resolve(error ? undefined : stdout));
  });
}
