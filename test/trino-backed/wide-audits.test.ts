import { expect, test } from 'vitest';
import { auditFailure, runAudits } from '../../src/engine/quality/audits.ts';
import { SAMPLE_MOMENT } from '../../src/project/models/loading.ts';
import { inlineModels, projectWith } from '../engine/quality/support.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

// Expressions stand in for columns: they pass the limit of Trino's compiler as well, and are far quicker to plan.
const VALUES = Array.from({ length: 600 }, (_, index) => `nullif(n, ${index})`);
const ROWS = 'SELECT n FROM UNNEST(ARRAY[0, 250, 599, 599, 600, 600, 601, NULL]) AS t (n)';

test('an audit of more conditions than Trino compiles at once counts each bad row once', async () => {
  const audits = [
    `not_null(columns := (${VALUES}))`,
    `forall(criteria := (${VALUES.map((value) => `${value} IS NOT NULL`)}), condition := n > 250)`,
  ];
  const project = await projectWith({ 'models/wide.sql': `MODEL (name s.wide, audits (${audits}));${ROWS}` });
  const results = await runAudits({
    trino: sharedTrino(),
    config: project.config,
    model: project.models[0],
    moment: SAMPLE_MOMENT,
    resolve: inlineModels(project),
  });
  expect(results.map(({ message }) => message)).toEqual(['5 bad rows', '2 bad rows']);
  expect(results[1].sample).toEqual({ columns: ['n'], rows: [['599'], ['599']] });
  expect(auditFailure(results)?.details[0]).toMatch(/^not_null\(.{190}…: 5 bad rows$/);
});
