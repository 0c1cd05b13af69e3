import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { loadProject } from '../../src/project/project.ts';
import { unjudgedRisks } from '../../src/workflows/ci/base-build.ts';
import { unreadFileRisks } from '../../src/workflows/ci/unread-files.ts';
import { scratchProject } from '../support/scratch-project.ts';

const SCD = 'SCD_TYPE_2_BY_COLUMN (unique_key id, columns [id])';
const LENIENT = 'INCREMENTAL_BY_UNIQUE_KEY (unique_key id, forward_only true, on_destructive_change allow)';

function projectOf(models: Record<string, [kind: string, query: string]>) {
  const files = Object.entries(models).map(([name, [kind, query]]) => [
    `models/${name}.sql`,
    `MODEL (name m.${name}, kind ${kind});\n${query}`,
  ]);
  const config = 'model_defaults: { dialect: trino, start: 2024-01-01 }\n';
  return loadProject(scratchProject({ 'config.yaml': config, ...Object.fromEntries(files) }).root);
}

test('where the base was not built, an edit to a model that keeps history counts as a loss', async () => {
  const [wide, narrow] = ['SELECT 1 AS id, 2 AS n', 'SELECT 1 AS id'];
  const base = await projectOf({
    edited: [SCD, wide],
    removed: [SCD, wide],
    commented: [SCD, wide],
    lenient: [LENIENT, wide],
    plain: ['FULL', wide],
  });
  const head = await projectOf({
    edited: [SCD, narrow],
    commented: [SCD, `-- Why.\n${wide}`],
    lenient: [LENIENT, narrow],
  });
  const atRisk = (built) => unjudgedRisks(base, head, built).map(({ model }) => model);
  expect(atRisk({}).sort()).toEqual(['lakehouse.m.edited', 'lakehouse.m.removed']);
  expect(atRisk({ 'lakehouse.m.edited': {} })).toEqual(['lakehouse.m.removed']);
});

test('a base that cannot be read does not let a history be edited or removed unnoticed', async () => {
  const [wide, narrow] = ['SELECT 1 AS id, 2 AS n', 'SELECT 1 AS id'];
  const { root, models } = await projectOf({
    edited: [SCD, wide],
    flattened: [SCD, wide],
    removed: [SCD, wide],
    same: [SCD, wide],
    plain: ['FULL', wide],
  });
  const head = await projectOf({ edited: [SCD, narrow], flattened: ['FULL', wide], same: [SCD, wide] });
  const fault = new UserError('Unreadable.', {
    code: 'model',
    place: { file: 'models/edited.sql' },
    fix: 'Mend it.',
  });
  const judged = (project, version) => {
    const { risks, failures } = unreadFileRisks({ ref: 'main', root, project, version }, head);
    return [...risks.map(({ model }) => model), ...failures.map(({ rule }) => rule)];
  };
  expect(judged(undefined, fault)).toEqual([
    'lakehouse.m.edited',
    'lakehouse.m.flattened',
    'models/removed.sql',
  ]);
  const others = { models: models.filter(({ name }) => name.table !== 'edited') };
  expect(judged(others, { checked: { faults: new Map([['lakehouse.m.edited', fault]]) } })).toEqual([
    'lakehouse.m.edited',
  ]);
});

test.each([
  ['is append-only', '', ', kind INCREMENTAL_UNMANAGED', 1],
  ['takes such a kind from the defaults', 'kind: INCREMENTAL_BY_PARTITION', '', 1],
  ['names another kind than those defaults', 'kind: INCREMENTAL_BY_PARTITION', ', kind FULL', 0],
])('the removal of an unread model that %s is judged by that', async (_, defaults, kind, failed) => {
  const { root } = scratchProject({
    'config.yaml': `model_defaults: { ${defaults} }`,
    'models/gone.sql': `MODEL (name m.gone${kind}); SELECT 1 AS id`,
  });
  const version = new UserError('Unreadable.', { code: 'model', fix: 'Mend it.' });
  const head = await projectOf({ other: ['FULL', 'SELECT 1 AS id'] });
  const { failures } = unreadFileRisks({ ref: 'main', root, project: undefined, version }, head);
  expect(failures).toHaveLength(failed);
});
