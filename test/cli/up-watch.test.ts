import { expect, onTestFinished, test, vi } from 'vitest';
import type { CommandContext } from '../../src/cli/command.ts';
import { upOnEverySave } from '../../src/cli/up-watch.ts';
import { UserError } from '../../src/core/errors.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { scratchProject } from '../support/scratch-project.ts';

const misuse = new UserError('There is no such gateway.', { fix: 'Name another.', exitCode: 2 });

/** Each round but the last saves a file, and those in `failing` then fail. Gives how the watching ended. */
async function watchRounds(last: number, failing: number[]) {
  const project = scratchProject({ 'config.yaml': '' });
  const stop = new AbortController();
  const context = { signal: stop.signal, progress: silentProgress } as CommandContext;
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  let rounds = 0;
  const error = await upOnEverySave(context, project.root, {}, async () => {
    rounds += 1;
    if (rounds === last) stop.abort();
    else project.write({ [`${rounds}.sql`]: '' });
    if (failing.includes(rounds)) throw misuse;
    return {};
  }).catch((ended) => ended);
  return { rounds, error, printed: write.mock.calls.join('') };
}

test('a fault in the command line ends the watching at once', async () => {
  expect(await watchRounds(3, [1])).toMatchObject({ rounds: 1, error: misuse });
});

test('the same fault from a save is shown, and the watching goes on', async () => {
  expect(await watchRounds(3, [2])).toMatchObject({
    rounds: 3,
    error: { name: 'AbortError' },
    printed: expect.stringContaining(misuse.message),
  });
});
