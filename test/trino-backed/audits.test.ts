import { expect, test } from 'vitest';
import { auditFailure, runAudits, validateAudits } from '../../src/engine/quality/audits.ts';
import { SAMPLE_MOMENT } from '../../src/project/models/loading.ts';
import { AUDIT_CASES, AUDITED_ROWS } from '../engine/quality/audit-cases.ts';
import { inlineModels, projectWith, recording } from '../engine/quality/support.ts';
import { sharedTrino } from '../support/shared-cluster.ts';

const CUSTOM_AUDITS = `AUDIT (name capped, defaults (cap = 15));
SELECT id, @column FROM @this_model WHERE @column > @cap;
AUDIT (name has_parent);
SELECT t.id FROM @this_model AS t LEFT JOIN shop.parents AS p ON p.id = t.id WHERE p.id IS NULL;`;

async function auditRun(audits: string[], query = AUDITED_ROWS) {
  const project = await projectWith({
    'models/rows.sql': `MODEL (name shop.items, audits (\n${audits.join(',\n')}));\n${query}`,
    'models/parents.sql': 'MODEL (name shop.parents); SELECT id FROM UNNEST(sequence(1, 5)) AS t (id)',
    'audits/custom.sql': CUSTOM_AUDITS,
  });
  const model = project.models.find(({ name }) => name.table === 'items');
  if (!model) throw new Error('The model did not load.');
  const resolve = inlineModels(project);
  return { ...recording(sharedTrino()), config: project.config, model, moment: SAMPLE_MOMENT, resolve };
}

test('every built-in audit gives its verdict, with NULLs and conditions', async () => {
  const results = await runAudits(await auditRun(AUDIT_CASES.map(([audit]) => audit)));
  expect(
    results.map(({ status, value, message }, index) => [AUDIT_CASES[index]?.[0], status, value ?? message]),
  ).toEqual(
    AUDIT_CASES.map(([audit, status, value]) => [audit, status, value ?? 'too few values for a mean']),
  );
  expect(new Set(results.map(({ name }) => name)).size).toBe(results.length);
});

test('a model that passes built-in, custom and inline audits costs one statement', async () => {
  const inline = `${AUDITED_ROWS};\nAUDIT (name positive); SELECT * FROM @this_model WHERE id < 0;`;
  const audits = [
    'not_null(columns := id)',
    'unique_values(columns := (id, big))',
    'capped(column := id)',
    'has_parent',
    'positive',
  ];
  const run = await auditRun(audits, inline);
  const results = await runAudits(run);
  expect(results.map(({ name, status }) => `${name} ${status}`)).toEqual(
    ['not_null(id)', 'unique_values(id)', 'unique_values(big)', 'capped(id)', 'has_parent', 'positive'].map(
      (name) => `${name} pass`,
    ),
  );
  expect(run.statements).toHaveLength(1);
  expect(auditFailure(results)).toBeUndefined();
});

test('only blocking failures stop a model, and they show a count and five rows', async () => {
  const audits = [
    'capped(column := qty)',
    "not_null_non_blocking(columns := 'tag')",
    'capped(column := qty, cap := 0, blocking := false)',
  ];
  const query =
    'SELECT id, id * 2 AS qty, CAST(NULL AS varchar) AS tag FROM UNNEST(sequence(1, 20)) AS t (id)';
  const results = await runAudits(await auditRun(audits, query));
  expect(results.map(({ status, value, sample }) => [status, value, sample?.rows.length])).toEqual([
    ['fail', '13', 5],
    ['warn', '20', 5],
    ['warn', '20', 5],
  ]);
  const failure = auditFailure(results);
  expect(failure?.message).toBe('The audit capped(qty) failed on lakehouse.shop.items.');
  expect(failure?.place).toMatchObject({ file: 'models/rows.sql', line: 2 });
  expect(failure?.details.slice(0, 3)).toEqual(['capped(qty): 13 bad rows', '  id  qty', '  8   16']);
});

test('a broken audit is named with its line, and the others still get a verdict', async () => {
  const run = await auditRun(['not_null(columns := id)', 'not_null(columns := idd)']);
  await expect(validateAudits(run)).rejects.toMatchObject({
    message: expect.stringMatching(/not_null\(idd\) of lakehouse.shop.items cannot run: Column 'idd'/),
    place: { file: 'models/rows.sql', line: 3 },
  });
  expect((await runAudits(run)).map(({ status }) => status)).toEqual(['pass', 'fail']);
});

test('validation reads no rows, and the mean of decimals is not rounded to their scale', async () => {
  await validateAudits(await auditRun(['forall(criteria := 1 / (id - id) > 0)']));
  const query = 'SELECT CAST(n AS decimal(5, 0)) AS n FROM (VALUES 1, 2) AS t (n)';
  expect(await runAudits(await auditRun(['mean_in_range(column := n, min_v := 1.7)'], query))).toMatchObject([
    { status: 'fail', value: '1.5' },
  ]);
});
