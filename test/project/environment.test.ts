import { expect, test } from 'vitest';
import { loadEnvironment } from '../../src/project/environment.ts';
import { scratchProject } from '../support/scratch-project.ts';

test.each([
  ['LDK_T=abc#def', 'abc#def'],
  ['export LDK_T=#a"#b#', '#a"#b#'],
  ['LDK_T=abc#def # the password', 'abc#def'],
  ['LDK_T= # not set yet', ''],
  ['LDK_T="a #b"#comment', 'a #b'],
  ['LDK_T="one\nkey=a#b"', 'one\nkey=a#b'],
])('in .env, only a # after a space or a closing quote starts a comment: %j', (line, value) => {
  const { root } = scratchProject({ '.env': `## Secrets\n${line}\n` });
  expect(loadEnvironment(root).LDK_T).toBe(value);
});
