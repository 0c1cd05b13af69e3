import { expect, test } from 'vitest';
import { columnLineage } from '../../src/engine/lineage/column-lineage.ts';
import { projectWith } from './quality/support.ts';

test("what a column feeds is listed in its reader's order, with a star's copy where the star stands", async () => {
  const project = await projectWith({
    'models/a.sql': 'MODEL (name s.a); SELECT x AS early, t.*, x + 1 AS late FROM raw.t AS t',
  });
  const source = { project, packs: [], layer: { models: [], metrics: [] }, columns: new Map() };
  const { links } = await columnLineage(source, 'raw.t', 'x');
  expect(links.map(({ to }) => to.split('.').at(-1))).toEqual(['early', 'x', 'late']);
});
