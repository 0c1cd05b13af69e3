import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { withBundle } from '../../src/cli/compiled-bundle.ts';
import { scratchProject, setVariable } from '../support/scratch-project.ts';

function bundles() {
  const { root } = scratchProject();
  setVariable('XDG_CACHE_HOME', root);
  const load = async (answer, command = 'plan') => {
    writeFileSync(join(root, 'a.cjs'), `module.exports = { answer: () => ${answer} };`);
    return withBundle(pathToFileURL(join(root, 'a.cjs')), command, async (bundle) => bundle.answer());
  };
  const kept = () => readdirSync(join(root, 'ldk/code')).map((name) => join(root, 'ldk/code', name));
  return { root, load, kept };
}

test("a new build of the same length never runs the old one's code, which goes once it is stale", async () => {
  const { load, kept } = bundles();
  expect([await load(1), await load(1)]).toEqual([1, 1]);
  const [first] = kept();
  expect(await load(2)).toBe(2);
  expect(kept()).toHaveLength(2);
  utimesSync(first, 0, 0);
  expect(await load(3)).toBe(3);
  expect(kept()).not.toContain(first);
});

test('each command keeps the code that it ran', async () => {
  const { load, kept } = bundles();
  expect([await load(7, 'plan'), await load(7, 'run'), await load(7, 'plan')]).toEqual([7, 7, 7]);
  expect(kept()).toHaveLength(2);
});

test('another release of Node with the same V8 gets code of its own', async () => {
  const { load, kept } = bundles();
  await load(6);
  const { version } = process;
  onTestFinished(() => void Object.defineProperty(process, 'version', { value: version }));
  Object.defineProperty(process, 'version', { value: 'v20.0.0' });
  await load(6);
  expect(kept()).toHaveLength(2);
});

test('kept code that is damaged is not run', async () => {
  const { load, kept } = bundles();
  await load("'sound'");
  const code = readFileSync(kept()[0]);
  code.write('wrong', code.indexOf('sound'));
  writeFileSync(kept()[0], code);
  expect(await load("'sound'")).toBe('sound');
  expect(readFileSync(kept()[0]).includes('wrong')).toBe(false);
});

test('kept code that is cut short, or a cache that cannot be written, changes no result', async () => {
  const { root, load, kept } = bundles();
  await load(4);
  writeFileSync(kept()[0], readFileSync(kept()[0]).subarray(0, 100));
  expect(await load(4)).toBe(4);
  setVariable('XDG_CACHE_HOME', join(root, 'a.cjs'));
  expect(await load(5)).toBe(5);
});
