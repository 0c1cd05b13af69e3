import { expect, test } from 'vitest';
import { mapAtOnce } from '../../src/core/at-once.ts';
import { DETERMINISTIC_SCALARS } from '../../src/core/sql/determinism.ts';
import { model, onDay, useModels } from '../support/models.ts';
import { fromNothing, queriesOf, randomEdit, randomProject, seededPick } from '../support/random-project.ts';
import { sharedRows, uniqueName } from '../support/shared-cluster.ts';
import { THOROUGH } from '../support/thorough.ts';

/** A case is one edit to one project. Each plan takes an edit to every project. */
const [PROJECTS, ROUNDS] = (process.env.LDK_REBUILD_CASES ?? (THOROUGH ? '25x20' : '2x2'))
  .split('x')
  .map(Number);
const SEED = Number(process.env.LDK_REBUILD_SEED ?? 1);

test('after random edits, every table equals a build from nothing', { timeout: 7_200_000 }, async () => {
  const [pick, schema] = [seededPick(SEED), uniqueName('random')];
  const folder = await useModels(schema, {});
  const write = (projects) => {
    for (const [id, project] of projects.entries()) {
      const nameOf = (index) => `${schema}.p${id}_${index}`;
      for (const [index, query] of queriesOf(project, nameOf).entries()) {
        const header = `kind ${project[index].kind}, start '2026-03-01'`;
        folder.write({ [`models/p${id}_${index}.sql`]: model(nameOf(index), header, query) });
      }
    }
  };
  // A row's JSON and its type show the values, and the columns' names, order and types.
  const rowsOf = (side, index, table) =>
    `SELECT '${side}', ${index}, typeof(r), json_format(CAST(r AS json)) FROM (SELECT (SELECT t.*) AS r FROM ${table} t)`;
  const compare = (projects, published) =>
    mapAtOnce([...projects.entries()], 2, async ([id, project]) => {
      const selects = project.flatMap(({ kind }, index) =>
        kind === 'EMBEDDED'
          ? []
          : [
              rowsOf('ldk', index, `lakehouse.${published}.p${id}_${index}`),
              rowsOf('new', index, `m${index}`),
            ],
      );
      const rows = await sharedRows(`${fromNothing(project)} ${selects.join(' UNION ALL ')}`);
      const of = (side) => rows.flatMap(([each, ...rest]) => (each === side ? rest.join(' ') : [])).sort();
      expect(of('ldk'), `p${id} in ${published}: ${fromNothing(project)}`).toEqual(of('new'));
    });
  const plan = async (...args) =>
    JSON.parse((await folder.succeed('plan', ...args, '--auto-apply', '--json', ...onDay(2))).stdout);

  let projects = Array.from({ length: PROJECTS }, () => randomProject(pick));
  let earlier = projects;
  let [kept, rebuilt] = [0, 0];
  write(projects);
  await plan();
  for (let round = 1; round <= ROUNDS; round++) {
    const edited = projects.map((project, id) =>
      earlier[id] !== project && pick([1, 2, 3, 4, 5, 6, 7, 8]) === 1
        ? earlier[id]
        : randomEdit(project, pick),
    );
    [earlier, projects] = [projects, edited];
    write(projects);
    // Of every seven rounds, two edit dev, and the next promotes those edits with one more.
    const isDev = [3, 4].includes(round % 7);
    const result = await (isDev ? plan('dev') : plan());
    kept += result.kept.filter(({ kind }) => kind !== 'VIEW' && kind !== 'EMBEDDED').length;
    rebuilt += result.changes.filter(({ rebuilds }) => rebuilds).length;
    await compare(projects, isDev ? `${schema}__dev` : schema);
    if (round % 7 === 0) {
      await folder.succeed('rollback', '--yes', ...onDay(2));
      projects = earlier;
      await compare(projects, schema);
    }
    if (THOROUGH) console.log(`${round * PROJECTS} cases agree: ${kept} tables kept, ${rebuilt} rebuilt.`);
  }
  expect(Math.min(kept, rebuilt)).toBeGreaterThan(0);
});

test('a kept table is explained, audited against what changed, and promoted', async () => {
  const schema = uniqueName('reach');
  const table = (name, query, more = '') => ({
    [`models/${name}.sql`]: model(`${schema}.${name}`, `kind FULL${more}`, query),
  });
  const wide = (a, b = 'b') => table('wide', `SELECT ${a} AS a, ${b} AS b, c FROM sources.${schema}.t`);
  const project = await useModels(schema, {
    ...wide('a'),
    ...table('of_a', `SELECT a, c FROM ${schema}.wide`),
    ...table('of_b', `SELECT b FROM ${schema}.wide`, ', audits (below_a)'),
    'audits/below_a.sql': `AUDIT (name below_a); SELECT b FROM @this_model WHERE b > (SELECT max(a) FROM ${schema}.wide)`,
  });
  await project.source('t', 'a, b, c', '(5, 1, 0)');
  await project.apply(...onDay(2));

  project.write(wide('-a'));
  expect(await project.fail('plan', '--auto-apply', ...onDay(2))).toContain('below_a');
  expect(await project.lines(`SELECT a FROM lakehouse.${schema}.wide`)).toEqual(['5']);

  project.write(wide('a * 2'));
  const { stdout } = await project.succeed('plan', 'dev', '--auto-apply', ...onDay(2));
  expect(stdout).toMatch(/wide +breaking \(query\): rebuild.*\n +it changes only a\n/);
  expect(stdout).toMatch(/of_a +indirect .*: rebuild.*\n +it uses \S+wide\.a; it changes only a\n/);
  expect(stdout).toMatch(/= \S+of_b +kept: it uses no changed column of \S+wide\n/);
  project.write(wide('a * 2', 'b + 1'));
  expect(Object.keys(await project.apply('dev', ...onDay(2)))).toEqual(['wide', 'of_b']);
  const promoted = Object.values(await project.apply(...onDay(2)));
  expect(promoted.map(({ action }) => action)).toEqual(Array(3).fill('reuse the built table'));

  // The edit alone would spare of_a.
  await project.source('t', 'a, b, c', "(5, 1, 'text')");
  project.write(wide('a * 2', 'b + 2'));
  expect(await project.apply(...onDay(2))).toMatchObject({
    wide: { columns: null, why: expect.stringContaining('differ in more than was edited') },
    of_a: { rebuilds: true },
  });
  expect(await project.lines(`SELECT * FROM lakehouse.${schema}.of_a`)).toEqual(['10|text']);
});

test('kept readers catch up where a rebuild finds other rows than the edit explains', async () => {
  const schema = uniqueName('late');
  const daily = "kind INCREMENTAL_BY_TIME_RANGE (time_column d), start '2026-03-01'";
  const inWindow = 'WHERE d BETWEEN @start_ds AND @end_ds';
  const file = (name, header, query) => ({
    [`models/${name}.sql`]: model(`${schema}.${name}`, header, query),
  });
  const nested = 'MAP(ARRAY[k], ARRAY[CAST(ROW(to_utf8(d), 1e0) AS ROW(x varbinary, y double))]) AS m';
  const parents = (a) => ({
    ...file('days', daily, `SELECT d, k, ${a} AS a, b, ${nested} FROM sources.${schema}.t ${inWindow}`),
    ...file('whole', 'kind FULL', `SELECT k, ${a} AS a, b FROM sources.${schema}.t`),
  });
  const project = await useModels(schema, {
    ...parents('0'),
    ...file('passing', 'kind VIEW', `SELECT * FROM ${schema}.days`),
    ...file('of_a', daily, `SELECT d, a FROM ${schema}.days ${inWindow}`),
    ...file('of_days', daily, `SELECT d, k, b FROM ${schema}.passing ${inWindow}`),
    ...file('of_whole', 'kind FULL', `SELECT k, b FROM ${schema}.whole`),
  });
  const source = (x, y) =>
    project.source('t', 'd, k, b', `('2026-03-01', 1, ${x}), ('2026-03-01', 2, ${y}), ('2026-03-02', 3, 30)`);
  const edit = async (a, ...args) => {
    project.write(parents(a));
    const { stdout, stderr } = await project.succeed('plan', ...args, '--auto-apply', ...onDay(3));
    return stdout + stderr;
  };
  await source(10, 20);
  await project.apply(...onDay(3));
  expect(await edit('1')).not.toContain('behind');

  // Each column holds the values that it did.
  await source(20, 10);
  const told = await edit('2', 'dev');
  expect(told).toMatch(
    /days differs .* for 2026-03-01 until 2026-03-02, .* 1 kept reader behind: \S+of_days\./,
  );
  expect(told).toMatch(/whole differs .* behind: \S+of_whole\./);
  const readers = ['of_days', 'of_whole'].map((name) => `SELECT k, b FROM lakehouse.${schema}.${name}`);
  const published = () => project.lines(readers.join(' UNION '));
  expect(await published()).toEqual(['1|10', '2|20', '3|30']);
  await project.apply(...onDay(3));
  expect(await published()).toEqual(['1|20', '2|10', '3|30']);

  await source(5, 6);
  expect(await edit('3')).toContain('behind');
  expect(Object.keys(await project.apply(...onDay(3))).sort()).toEqual(['of_days', 'of_whole']);
  expect(await published()).toEqual(['1|5', '2|6', '3|30']);
  expect(await project.apply(...onDay(3))).toEqual({});
});

test('a promotion finds other rows in a table that dev never compared with the one in prod', async () => {
  const schema = uniqueName('promoted');
  const parent = (a, filter = '') => ({
    'models/parent.sql': model(
      `${schema}.parent`,
      'kind FULL',
      `SELECT ${a} AS a, b FROM sources.${schema}.t ${filter}`,
    ),
  });
  const project = await useModels(schema, {
    ...parent(0),
    'models/reader.sql': model(`${schema}.reader`, 'kind FULL', `SELECT b FROM ${schema}.parent`),
  });
  await project.source('t', 'b', '(1)');
  await project.apply(...onDay(3));
  await project.source('t', 'b', '(2)');
  for (const filter of ['WHERE b > 0', '']) {
    project.write(parent(1, filter));
    await project.succeed('plan', 'dev', '--auto-apply', ...onDay(3));
  }

  const { stdout, stderr } = await project.succeed('plan', '--auto-apply', ...onDay(3));
  expect(stdout + stderr).toMatch(/parent differs .* behind: \S+reader\./);
  await project.apply(...onDay(3));
  expect(await project.lines(`SELECT b FROM lakehouse.${schema}.reader`)).toEqual(['2']);
});

test('the functions that count as deterministic scalars are so in Trino', async () => {
  const functions = await sharedRows('SHOW FUNCTIONS');
  const listed = functions.filter(([name]) => DETERMINISTIC_SCALARS.has(name.toUpperCase()));
  expect(listed.length).toBeGreaterThan(200);
  // `sequence` is a table function too.
  expect(
    listed.filter(
      ([, , , type, isDeterministic]) => type !== 'table' && (type !== 'scalar' || !isDeterministic),
    ),
  ).toEqual([]);
});
