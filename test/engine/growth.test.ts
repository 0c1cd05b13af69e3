import { expect, test } from 'vitest';
import { UserError } from '../../src/core/errors.ts';
import { sql } from '../../src/core/sql/fragment.ts';
import { heldBatches } from '../../src/engine/audit-span.ts';
import { currentQuality } from '../../src/engine/current-quality.ts';
import { columnLineage } from '../../src/engine/lineage/column-lineage.ts';
import { fingerprint } from '../../src/engine/plan/definition.ts';
import { ALL_TIME } from '../../src/engine/plan/intervals.ts';
import { highest } from '../../src/engine/plan/revisions.ts';
import { defineModels } from '../../src/engine/prepare/goals.ts';
import { loadQualityPacks, runQualityChecks } from '../../src/engine/quality/checks.ts';
import { fileChecks, modelChecks } from '../../src/engine/quality/declared.ts';
import { sampleTables } from '../../src/engine/sample/sample-tables.ts';
import { rulesOf } from '../../src/project/models/kinds/model-kinds.ts';
import { describeMissing } from '../../src/workflows/missing-sources/missing-sources.ts';
import { keepingGoing } from '../../src/workflows/plan/keep-going.ts';
import { projectWith } from './quality/support.ts';
import { simulatedState } from './simulation.ts';

// Each test counts how often the code looks at its input, at one size and at ten times that.

const times = (amount, make) => Array.from({ length: amount }, (_, index) => make(index));

async function expectLinear(work) {
  const looksAt = async (size) => {
    let looks = 0;
    const get = (target, key) => {
      looks += 1;
      return target[key];
    };
    await work(size, (items) => items.map((item) => new Proxy(item, { get })));
    return looks;
  };
  const [small, large] = [await looksAt(8), await looksAt(80)];
  expect(small).toBeGreaterThan(0);
  expect(large / small).toBeLessThan(12);
}

/** Each link of the chain also reads a source of its own, through an EMBEDDED model, and has a dq rule. */
async function chain(size, watched) {
  const files = times(size, (n) => [
    [`models/e${n}.sql`, `MODEL (name s.e${n}, kind EMBEDDED); SELECT id FROM raw.t${n}`],
    [
      `models/m${n}.sql`,
      `MODEL (name s.m${n}, kind FULL, audits (not_null(columns := id)));
      SELECT id FROM s.e${n} ${n > 0 ? `UNION ALL SELECT id FROM s.m${n - 1}` : ''}`,
    ],
    [`dq/m${n}.yaml`, `depends_on: s.m${n}\nrules: [row_count > 0]`],
  ]);
  const project = await projectWith(Object.fromEntries(files.flat()));
  return { ...project, models: watched(project.models) };
}

test('dq files are read, declared and run, several tables at once', () =>
  expectLinear(async (size, watched) => {
    const project = await chain(size, watched);
    const packs = watched(await loadQualityPacks(project));
    expect(fileChecks({ project, packs }, { config: project.config, environment: 'prod' })).toHaveLength(
      size,
    );
    let [running, most] = [0, 0];
    const query = async () => {
      most = Math.max(most, ++running);
      await new Promise(setImmediate);
      running -= 1;
      return { rows: [[1n]] };
    };
    const run = { trino: { query }, project, packs, models: project.models, history: [], executionTime: 0 };
    const results = await runQualityChecks({ ...run, resolve: () => undefined, isDue: () => true });
    expect(results.map(({ model, status }) => [model, status])).toEqual(
      times(size, (n) => [`lakehouse.s.m${n}`, 'pass']),
    );
    expect(most).toBe(project.config.concurrentTasks);
  }));

test('an audit that stopped the first plan is still shown', () =>
  expectLinear(async (size, watched) => {
    const project = await chain(size, watched);
    const setting = { config: project.config, environment: 'prod', state: simulatedState().state };
    const definitions = defineModels(project.models, project.config, setting.state, 'prod');
    const edits = Object.fromEntries(definitions.map((each) => [each.model.key, fingerprint(each)]));
    const [check] = modelChecks(project.models.at(-1), setting);
    const basis = { environment: 'prod', rule: check.rule, reads: [], inputs: 'x', data: '', edits };
    const history = [{ ...check, status: 'fail', unpublished: true, basis }];
    expect(currentQuality({ ...setting, history, files: { project, packs: [] } }).results).toEqual(history);
  }));

test("EMBEDDED models find their readers' batches", () =>
  expectLinear(async (size, watched) => {
    const project = await chain(size, watched);
    const simulation = simulatedState();
    simulation.apply(await simulation.plan(project));
    const { release } = simulation.state.environments.get('prod');
    for (const model of project.models) expect(heldBatches(model, release, simulation.state)).toEqual([]);
  }));

test('a plan that keeps going names a failed parent for each model that waits', () =>
  expectLinear(async (size, watched) => {
    const project = await chain(size, watched);
    const fault = new UserError('No such table.', { code: 'model', fix: '' });
    const faults = new Map(times(size, (n) => [`lakehouse.s.e${n}`, fault]));
    const { unbuilt } = await keepingGoing({}, { project, faults }, async () => ({}));
    expect(unbuilt.filter(({ upstream }) => faults.has(upstream))).toHaveLength(size);
  }));

test('the types of many missing sources are guessed from one reading of each query', () =>
  expectLinear(async (size, watched) => {
    const project = await chain(size, (models) =>
      models.map((m) => ({ ...m, query: watched([m.query])[0] })),
    );
    const sources = times(size, (n) => ({ key: `lakehouse.raw.t${n}`, name: { table: `t${n}` } }));
    expect((await describeMissing(project, sources)).map(({ columns }) => columns)).toEqual(
      times(size, () => [{ name: 'id', type: 'bigint' }]),
    );
  }));

test('the counts of loads are merged for three years of hours, each with another than the last', () => {
  const hours = (...counts) => times(3 * 365 * 24, (n) => ({ start: n, end: n + 1, count: counts[n % 2] }));
  expect(highest(hours(1, 3), hours(2, 1), [ALL_TIME])).toEqual(hours(2, 3));
});

test('a sample does not follow each of the billions of paths between joined tables', async () => {
  const tables = times(60, (n) => ({
    key: `t${n}`,
    query: sql`t${String(n)}`,
    isFiltered: false,
    limit: 10,
  }));
  const keyOf = (n, column) => ({ table: `t${n}`, parts: [{ sql: column }] });
  const joins = times(58, (n) => [1, 2].map((step) => [keyOf(n, `parent${step}`), keyOf(n + step, 'id')]));
  let statements = 0;
  const query = async ({ text }) => {
    statements += 1;
    return { rows: [text.includes('ROW(parent') ? [6, 2] : text.includes('ROW(id') ? [2, 2] : [0]] };
  };
  await sampleTables({ query }, tables, joins.flat(), async () => {});
  expect(statements).toBeLessThan(4 * tables.length);
});

test('the SQL of an SCD model that watches every column grows with their number', async () => {
  const { models } = await projectWith({
    'models/a.sql':
      'MODEL (name s.a, kind SCD_TYPE_2_BY_COLUMN (unique_key c0, columns *)); SELECT * FROM raw.t',
  });
  const [model] = models;
  const lengthFor = (size) => {
    const columns = times(size, (n) => ({ name: `c${n}`, type: 'bigint' }));
    const keyParts = () => [{ on: (alias) => sql`${alias}.c0` }];
    const batch = {
      model,
      target: model.name,
      columns,
      stored: columns,
      rows: sql`t`,
      observedAt: 0,
      keyParts,
    };
    return rulesOf(model.kind).write.forBatch(batch).commit.statement.text.length;
  };
  expect(lengthFor(1000) / lengthFor(100)).toBeLessThan(12);
});

test('a column is traced into many, and on through a star and their audits', () =>
  expectLinear(async (size, watched) => {
    const names = times(size, (n) => `c${n}`);
    const project = await projectWith({
      'models/a.sql': `MODEL (name s.a); SELECT ${names.map((name) => `x AS ${name}`)} FROM raw.t`,
      'models/b.sql': `MODEL (name s.b, audits (not_null(columns := (${names})))); SELECT * FROM s.a`,
    });
    const columns = watched(names.map((name) => ({ name, type: 'bigint' })));
    const source = {
      project,
      packs: [],
      layer: { models: [], metrics: [] },
      columns: new Map(project.models.map(({ key }) => [key, columns])),
    };
    expect((await columnLineage(source, 'raw.t', 'x')).links).toHaveLength(3 * size);
  }));
