import { expect, test } from 'vitest';
import { model, useModels } from '../support/models.ts';
import { uniqueName } from '../support/shared-cluster.ts';

test('an edit sends only the statements that it needs', async () => {
  const s = uniqueName('thrift');
  const file = (descriptions: string, value = 1) => ({
    'models/m.sql': model(
      `${s}.m`,
      `kind FULL, audits (not_null(columns := (a, b))), column_descriptions (${descriptions})`,
      `SELECT ${value} AS a, 2 AS b, 3 AS c`,
    ),
  });
  const project = await useModels(s, file("a = 'one', b = 'two', c = 'three'"));
  const plan = async () => (await project.succeed('plan', '--auto-apply', '--verbose')).stderr;
  const comments = async () =>
    (await project.rows(`SHOW COLUMNS FROM lakehouse.${s}.m`)).map((row) => row[3]);
  await plan();

  project.write(file("a = 'one', b = 'it''s new'"));
  const described = await plan();
  expect(
    described.match(/COMMENT ON COLUMN \S+|CREATE OR REPLACE VIEW/g)?.map((text) => text.slice(-3)),
  ).toEqual(['"b"', '"c"']);
  expect(await comments()).toEqual(['one', "it's new", '']);

  project.write(file("a = 'one', b = 'it''s new'", 7));
  const edited = await plan();
  expect(edited).toContain('CREATE OR REPLACE VIEW');
  expect(edited).not.toMatch(/EXPLAIN|system\.metadata/);
  expect(await comments()).toEqual(['one', "it's new", '']);
});
