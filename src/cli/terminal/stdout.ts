import { fstatSync, writeFileSync } from 'node:fs';
import { Writable } from 'node:stream';
import { UserError } from '../../core/errors.ts';

const STDOUT = 1;

/** Node's own stream drops what a file does not take of a write, as on a full disk, and reports nothing. */
export const stdout: Writable = fstatSync(STDOUT).isFile()
  ? new Writable({
      write(chunk, _encoding, done) {
        try {
          writeFileSync(STDOUT, chunk);
        } catch (error) {
          return done(error as Error);
        }
        done();
      },
    })
  : process.stdout;

/** Nothing for a closed pipe, as in `ldk sql … | head`, whose reader has all that it wants. */
export function cutOutputError(cause: NodeJS.ErrnoException): UserError | undefined {
  if (cause.code === 'EPIPE') return undefined;
  return new UserError(`The output is incomplete, since it could not be written: ${cause.message}.`, {
    code: 'output-incomplete',
    fix: 'Make room for it, or send it elsewhere, then run the command again.',
    cause,
  });
}
