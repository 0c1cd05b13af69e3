import { expect, test } from 'vitest';
import { withPlugins } from '../../src/engine/plan/plugin-sets.ts';

// Each word is one `up`, and each letter a plugin's digest. Tables are shared by those with the same number.
test.each([
  ['an added plugin', 'a ab', '00'],
  ['a changed one, and its undoing', 'a A a', '010'],
  ['one that is added and then changed', 'a ab aB', '001'],
  ['one that is removed', 'ab a', '01'],
  ['one that comes back changed', 'ab a aB ab', '0110'],
])('%s', (_name, starts, expected) => {
  let known = { sets: [[]], current: 0 };
  const versions = starts.split(' ').map((plugins) => {
    known = withPlugins(known, [...plugins]);
    return known.current;
  });
  expect(versions.join('')).toBe(expected);
});
