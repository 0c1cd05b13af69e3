import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { findRecord } from '../../src/cluster/record.ts';
import { silentProgress } from '../../src/core/progress.ts';
import { openSnapshot, verifySnapshot } from '../../src/workflows/snapshot/manifest.ts';
import { recoverRestoreNear } from '../../src/workflows/snapshot/recover.ts';
import { killRounds, runKilled } from '../support/kills.ts';
import { stoppedProject } from '../support/stopped-project.ts';
import { THOROUGH } from '../support/thorough.ts';

const STRIDE = THOROUGH ? 1 : 5;

/** False once the command has fewer steps than that. */
async function killedAt(step: number, root: string, ...args: string[]) {
  return (await runKilled(root, args, { step })).killed;
}

test('a restore that is killed at any step leaves all of the old data or all of the new', async () => {
  const project = await stoppedProject();
  await project.change('one');
  const saved = await project.contents();
  await project.save('one');
  await project.change('two');
  const present = await project.contents();
  expect((await project.ldk('snapshot', 'restore', 'one')).exitCode).toBe(2);

  let halfRestored = 0;
  for (
    let step = STRIDE;
    await killedAt(step, project.root, 'snapshot', 'restore', 'one', '--yes');
    step += STRIDE
  ) {
    const left = await project.contents();
    if (isDeepStrictEqual(left, present) || isDeepStrictEqual(left, saved)) {
      await recoverRestoreNear(project.root, {
        progress: silentProgress,
        signal: new AbortController().signal,
      });
    } else if (++halfRestored === 1) {
      // The undoing is itself killed, and a command that has nothing to do with snapshots takes it up.
      expect(await killedAt(4, project.root, 'environments')).toBe(true);
      expect((await project.ldk('environments')).stderr).toContain("The restore of 'one' did not finish");
    } else {
      await project.save('after');
    }
    expect((await findRecord(project.root))?.restoring).toBeUndefined();
    if (isDeepStrictEqual(await project.contents(), saved)) await project.change('two');
    expect(await project.contents(), `step ${step}`).toEqual(present);
  }
  expect(halfRestored).toBeGreaterThan(0);
  expect(await project.contents()).toEqual(saved);
});

test('a save that is killed over an earlier one leaves one of the two, whole', async () => {
  const project = await stoppedProject();
  await project.change('one');
  const first = await project.save('name');
  await project.change('two');
  const save = ['snapshot', 'save', 'name', '--yes'];
  for (let step = STRIDE * 2; await killedAt(step, project.root, ...save); step += STRIDE) {
    const left = await openSnapshot(first);
    await verifySnapshot(left, new AbortController().signal);
    expect([first.manifest.parts.length, first.manifest.parts.length + 1]).toContain(
      left.manifest.parts.length,
    );
  }
  const listed = JSON.parse((await project.ldk('snapshot', 'list', '--json')).stdout);
  expect(listed).toMatchObject([{ name: 'name', runtime: 'native', version: 476 }]);
  expect(listed[0].savedAt > first.manifest.savedAt).toBe(true);
});

test(
  'kill -9 of snapshot save and restore',
  ...killRounds(0.43, async (killAndFinish) => {
    const project = await stoppedProject();
    const save = ['snapshot', 'save', 'kept', '--yes'];
    const restore = ['snapshot', 'restore', 'kept', '--yes'];
    await project.change('one');
    const saving = { ...(await runKilled(project.root, save)), longestDelayMs: 10 };
    const restoring = { ...(await runKilled(project.root, restore)), longestDelayMs: 10 };

    await project.change('two');
    const saved = await project.contents();
    await killAndFinish(project.root, save, saving);
    expect(await project.contents()).toEqual(saved);
    await project.change('three');
    await killAndFinish(project.root, restore, restoring);
    expect(await project.contents()).toEqual(saved);
  }),
);
