import { expect, test } from 'vitest';
import { readProject } from '../../src/project/project.ts';
import { folderWith, projectWith, refusal } from './folder.ts';

/** `length` EMBEDDED models, each made from the one before, and a FULL model on the last. */
function chain(length: number, link: (parent: string) => string) {
  const files = { 'models/m0.sql': 'MODEL (name s.m0, kind EMBEDDED); SELECT 1 AS id' };
  for (let n = 1; n <= length; n += 1)
    files[`models/m${n}.sql`] = `MODEL (name s.m${n}, kind EMBEDDED);\n${link(`s.m${n - 1}`)}`;
  return { ...files, 'models/top.sql': `MODEL (name s.top, kind FULL);\nSELECT id FROM s.m${length}` };
}

const twice = (parent: string) => `SELECT id FROM ${parent} UNION ALL SELECT id FROM ${parent}`;
const once = (parent: string) => `SELECT id FROM ${parent}`;

test('a chain of diamonds is refused once, at the first model that is too large', async () => {
  const { project, problems } = await readProject(folderWith(chain(60, twice)));
  expect(problems).toMatchObject([
    { message: expect.stringContaining('more than 1,000,000 characters'), place: { file: 'models/m14.sql' } },
  ]);
  expect(project.models).toHaveLength(14);
});

test('nesting is refused past 200', async () => {
  expect((await projectWith(chain(199, once))).models).toHaveLength(201);
  expect(await refusal(() => projectWith(chain(200, once)))).toMatch(
    /^models\/top.sql:2 .* more than 200 deep/,
  );
});

test('a model that stores its rows ends the doubling', async () => {
  const files = chain(20, twice);
  files['models/m10.sql'] = files['models/m10.sql'].replace('EMBEDDED', 'FULL');
  expect((await projectWith(files)).models).toHaveLength(22);
});
