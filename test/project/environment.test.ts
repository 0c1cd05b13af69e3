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

test.each([
  [String.raw`LDK_T="a\"b\\c\q"`, String.raw`a"b\c\q`],
  [String.raw`LDK_T=a\\b$c`, String.raw`a\\b$c`],
  ['LDK_A=x\r\nLDK_T=${LDK_A}/${LDK_UNSET:-y}\r', 'x/y'],
  ["LDK_A=x\nLDK_T='${LDK_A}\\n'", '${LDK_A}\\n'],
])('escapes work in double quotes, and references outside single quotes: %j', (lines, value) => {
  expect(loadEnvironment(scratchProject({ '.env': `${lines}\n` }).root).LDK_T).toBe(value);
});
