import { expect, test } from 'vitest';
import { run } from '../../../src/cli/commands/check.ts';
import { githubText, junitText } from '../../../src/cli/reports/check-formats.ts';
import { withLock } from '../../../src/core/lock.ts';
import { silentProgress } from '../../../src/core/progress.ts';
import { GROUPS } from '../../../src/workflows/check/rules.ts';
import { goodProject, MACHINE_RULES, MANIFEST } from './good-project.ts';

const context = (dir) => ({ dir, signal: new AbortController().signal, progress: silentProgress });
const check = ({ root }, { skip = [], ...options } = {}) =>
  run(context(root), {
    live: true,
    executionTime: '2026-06-15',
    skip: [MACHINE_RULES.join(), ...skip],
    ...options,
  });

test('a cluster that is down is a skip, which only --strict fails on, and only with live checks', async () => {
  const project = goodProject();
  const { json, failed, text } = await withLock(project.root, { ...context(''), command: 'plan' }, () =>
    check(project),
  );
  expect([json.ok, failed]).toEqual([true, false]);
  expect(json.results).toContainEqual({
    rule: 'select-one',
    status: 'skip',
    message: "This project's cluster is not running.",
    file: null,
    line: null,
    fix: 'Run `ldk up`.',
  });
  expect(text.match(/^\w+$/gm)).toEqual(Object.keys(GROUPS));
  expect((await check(project, { strict: true })).failed).toBe(true);
  expect((await check(project, { strict: true, live: false })).failed).toBe(false);
});

test('a warning fails under --strict, unless its rule is turned off', async () => {
  const project = goodProject({ [MANIFEST]: [['UTC', 'Asia/Tokyo']] });
  const strict = { strict: true, live: false };
  expect((await check(project)).failed).toBe(false);
  expect((await check(project, strict)).json.ok).toBe(false);
  expect((await check(project, { ...strict, skip: ['timezone'] })).failed).toBe(false);
  project.write({ 'ldk.yaml': 'check: { skip: timezone }' });
  expect((await check(project, strict)).failed).toBe(false);
  await expect(check(project, { skip: ['timezon'] })).rejects.toMatchObject({
    exitCode: 2,
    fix: expect.stringContaining('timezone?'),
  });
});

test('--fix reports what it mended, and then what is left', async () => {
  const project = goodProject({
    [MANIFEST]: [
      ['Forbid', 'Allow'],
      ['-Xmx3G', '-Xmx9G'],
    ],
  });
  const { json } = await check(project, { fix: true });
  expect(json.fixed.map(({ rule }) => rule)).toEqual(['concurrency-policy']);
  expect(json.results.filter(({ status }) => status === 'fail').map(({ rule }) => rule)).toEqual(['heap']);
});

test("users' text stays text in JUnit and in GitHub's commands", () => {
  const about = {
    group: 'G',
    rule: 'r',
    message: '<a b="&">\n::error::5%\u0007',
    fix: 'f',
    place: { file: 'a,b:c.sql', line: 3 },
  };
  const results = ['fail', 'warn', 'skip', 'pass'].map((status) => ({ ...about, status }));
  const report = { results, fixed: undefined, strict: false };
  expect(junitText(report)).toContain('<testsuites name="ldk check" tests="4" failures="1" skipped="1">');
  expect(junitText({ ...report, strict: true })).toContain('failures="2"');
  expect(junitText(report)).toContain('message="&#60;a b=&#34;&#38;&#34;&#62;&#10;::error::5%\\u0007"');
  expect(githubText(report, 'data').split('\n').slice(0, -1)).toEqual(
    ['error', 'warning'].map(
      (level) =>
        `::${level} file=data/a%2Cb%3Ac.sql,line=3,title=r::<a b="&">%0A::error::5%25\u0007%0AFix: f`,
    ),
  );
});

test("the rules cover every checklist line, failure mode and limitation of Vulcan's manual", () => {
  const covered = Object.values(GROUPS).flatMap((rules) =>
    rules.flatMap(({ manual }) => manual?.split(' ') ?? []),
  );
  const lengths = { S: 7, L: 4, P: 7, B: 6, F: 14, O: 9 };
  expect(new Set(covered)).toEqual(
    new Set(
      Object.entries(lengths).flatMap(([letter, length]) =>
        Array.from({ length }, (_, index) => letter + (index + 1)),
      ),
    ),
  );
});
