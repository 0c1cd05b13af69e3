import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { reportError } from '../../src/cli/report-error.ts';
import { scratchProject } from '../support/scratch-project.ts';

test.each([
  ['a file where a folder belongs', '.state'],
  ['a name that is too long', 'a'.repeat(300)],
])('%s is no bug in ldk', async (_, name) => {
  const path = join(scratchProject({ '.state': '' }).root, name);
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  await mkdir(path, { recursive: true }).catch((error) => reportError(error, { json: false }));
  expect(write).toHaveBeenCalledExactlyOnceWith(expect.stringMatching(/Fix:/));
  expect(write.mock.calls[0][0]).toContain(path);
});
