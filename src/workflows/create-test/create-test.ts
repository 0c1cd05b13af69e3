import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../core/errors.ts';
import { hasOuterOrderBy } from '../../core/sql/ctes.ts';
import { canonicalText } from '../../core/sql/print.ts';
import { DAY_MS } from '../../core/time.ts';
import { isQueryError } from '../../core/trino/query-error.ts';
import { exactJson } from '../../core/trino/value-text.ts';
import { projectColumns } from '../../engine/project-columns.ts';
import { renderForTest } from '../../engine/quality/unit/bind-inputs.ts';
import { parseUnitTests, type UnitTest } from '../../engine/quality/unit/read-tests.ts';
import { runUnitTests, unitTestFailure } from '../../engine/quality/unit-tests.ts';
import type { Workspace } from '../../engine/workspace.ts';
import { replaceFile } from '../../project/files/replace-file.ts';
import { isEmbedded } from '../../project/models/kinds/model-kinds.ts';
import type { Model } from '../../project/models/model.ts';
import { queryTemplate } from '../../project/models/render.ts';
import { withSecrets } from '../../project/models/secret-placeholders.ts';
import type { Project } from '../../project/project.ts';
import { sqlMask } from '../../project/secrets.ts';
import {
  candidateInputs,
  findParents,
  type Inputs,
  lastDays,
  type Parent,
  type Queries,
} from './live-rows.ts';
import { type Rows, type TestDraft, testFileText } from './test-file.ts';
import { isSame, Trial } from './trial.ts';

export interface CreatedTest {
  readonly file: string;
  readonly name: string;
  readonly inputRows: number;
  readonly outputRows: number;
  /** The columns that it does not compare, since they differ on every run. */
  readonly omitted: readonly string[];
}

interface Subject {
  readonly workspace: Workspace;
  readonly project: Project;
  readonly model: Model;
}

type Vars = TestDraft['vars'];
type Found = Pick<TestDraft, 'vars' | 'inputs' | 'output'> & Pick<CreatedTest, 'omitted'>;

/** Rows of each parent, as they are tried. One row has no ties, and HAVING may need many. */
const SAMPLE_SIZES = [3, 1, 40, 300];
const TRIED_DAYS = 3;
const NO_ROWS: Rows = { columns: [], rows: [] };

/** Writes a new file with a test that expects what the model gives today for a few rows of its parents. */
export async function createTest(
  workspace: Workspace,
  project: Project,
  model: Model,
  environment: string,
): Promise<CreatedTest> {
  const { root, config } = project;
  const trino = workspace.trino.withSession({
    properties: { ...config.sessionProperties, ...withSecrets(model, config).sessionProperties },
  });
  const subject = { workspace: { ...workspace, trino }, project, model };
  const parents = await findParents(
    subject.workspace,
    project,
    queriesOf(project, await emptyTest(subject, {})),
    environment,
  );
  const { vars, inputs, output, omitted } = await findRows(subject, parents);
  const name = freeName(root, model);
  const file = `tests/${name}.yaml`;
  const short = (key: string): string =>
    key.startsWith(`${config.catalog}.`) ? key.slice(config.catalog.length + 1) : key;
  const text = testFileText({
    name,
    model: short(model.key),
    vars,
    inputs: new Map([...inputs].map(([key, input]) => [short(key), input])),
    output,
    isPartial: omitted.length > 0,
  });
  refuseSecrets(subject, output);
  const tests = await parseUnitTests(project, file, text);
  const failure = unitTestFailure(
    await runUnitTests({ trino, project, tests, columnsOf: projectColumns(trino, project) }),
  );
  if (failure)
    throw new UserError('The new test does not pass, so it was not written.', {
      ...failure,
      place: model.place,
      fix: 'Run `ldk plan`, so that the parents have the columns of their files.',
    });
  mkdirSync(join(root, 'tests'), { recursive: true });
  replaceFile(join(root, file), text);
  const inputRows = [...inputs.values()].reduce((sum, { rows }) => sum + rows.length, 0);
  return { file, name, inputRows, outputRows: output.rows.length, omitted };
}

async function findRows(subject: Subject, parents: readonly Parent[]): Promise<Found> {
  const {
    workspace: { trino },
    project,
    model,
  } = subject;
  const empty: Inputs = new Map(parents.map(({ key, columns }) => [key, { columns, rows: [] }]));
  const moments = await momentsToTry(subject, parents);
  let wasUnstable = false;
  for (const limit of SAMPLE_SIZES) {
    for (const vars of moments) {
      const test = await emptyTest(subject, vars);
      const [trial, queries] = [new Trial(trino, project, test), queriesOf(project, test)];
      await trial.findRandomColumns(empty);
      // A total has a row even for no input, and such a test would prove nothing.
      const baseline = parents.length > 0 ? await trial.output(empty).catch(noRowsIfUnfit) : NO_ROWS;
      const shows = (output: Rows): boolean => output.rows.length > 0 && !isSame(output, baseline, false);
      for await (const sample of candidateInputs(trino, parents, queries, {
        catalog: project.config.catalog,
        limit,
      })) {
        const first = await trial.output(sample).catch(noRowsIfUnfit);
        if (!shows(first)) continue;
        const inputs = await trial.shrink(
          sample,
          (output) => shows(output) && filledColumns(output) >= filledColumns(first),
        );
        wasUnstable = !(await trial.isStable(inputs));
        if (wasUnstable) break;
        const { columns, rows } = await trial.output(inputs);
        const isOrdered = hasOuterOrderBy(queries.get(model.key) ?? []);
        const sorted = isOrdered
          ? rows
          : rows.toSorted((a, b) => exactJson(a).localeCompare(exactJson(b), 'en', { numeric: true }));
        return { vars, inputs, output: { columns, rows: sorted }, omitted: trial.random };
      }
    }
  }
  throw new UserError(
    wasUnstable
      ? `${model.key} gives other output for the same rows in another order, so no test would pass every time.`
      : `ldk found no rows of its parents for which ${model.key} gives output.`,
    {
      code: 'unit-test',
      place: model.place,
      fix: wasUnstable
        ? 'Give each ORDER BY columns that leave no ties.'
        : 'Load rows that pass its filters and joins, or write the test by hand.',
    },
  );
}

/** For a `catch`: these faults are the sample's, and another may do. */
function noRowsIfUnfit(error: unknown): Rows {
  if (isQueryError(error, 'DIVISION_BY_ZERO', 'INVALID_FUNCTION_ARGUMENT', 'QUERY_TEXT_TOO_LARGE'))
    return NO_ROWS;
  throw error;
}

/** Fewer would mean that an outer join has lost its match. */
function filledColumns({ columns, rows }: Rows): number {
  return columns.filter((_, index) => rows.some((row) => row[index] !== null)).length;
}

/** For a query that reads the clock or its window: the parents' last days, and then all time. */
async function momentsToTry(subject: Subject, parents: readonly Parent[]): Promise<Vars[]> {
  const span = (start: string, end: string): Vars => ({
    start,
    end,
    execution_time: dayOf(Date.parse(end) + DAY_MS),
  });
  const textAt = async (vars: Vars): Promise<string> =>
    [...queriesOf(subject.project, await emptyTest(subject, vars)).values()].map(canonicalText).join();
  if ((await textAt({})) === (await textAt(span('2001-02-03', '2001-02-03')))) return [{}];
  const days = (await lastDays(subject.workspace.trino, parents)).slice(0, TRIED_DAYS);
  const today = dayOf(Date.now());
  return [...(days.length > 0 ? days : [today]).map((day) => span(day, day)), span('1970-01-01', today)];
}

function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

/** Read from text, so that `vars` mean just what they will in the file. */
async function emptyTest({ project, model }: Subject, vars: Vars): Promise<UnitTest> {
  queryTemplate(model);
  const text = testFileText({
    name: 'trial',
    model: model.key,
    vars,
    inputs: new Map(),
    output: NO_ROWS,
    isPartial: false,
  });
  return (await parseUnitTests(project, model.place.file, text))[0] as UnitTest;
}

function queriesOf({ models, config }: Project, test: UnitTest): Queries {
  const inlined = new Set([test.model]);
  for (const { reads } of inlined)
    for (const model of models) if (reads.includes(model.key) && isEmbedded(model.kind)) inlined.add(model);
  return new Map(
    models
      .filter((model) => inlined.has(model))
      .map((model) => [model.key, renderForTest(queryTemplate(model), model, test, config)]),
  );
}

function freeName(root: string, { name }: Model): string {
  const stem = `test_${name.table.replace(/\W+/g, '_')}`;
  for (let number = 1; ; number++) {
    const candidate = number === 1 ? stem : `${stem}_${number}`;
    if (['yaml', 'yml'].every((ending) => !existsSync(join(root, 'tests', `${candidate}.${ending}`))))
      return candidate;
  }
}

function refuseSecrets({ project, model }: Subject, output: Rows): void {
  const text = exactJson(output.rows);
  if (sqlMask(project.config)(text) === text) return;
  throw new UserError(
    `The output of ${model.key} holds a value from the environment, which a file must not.`,
    {
      code: 'unit-test',
      place: model.place,
      fix: 'Write the test by hand, with a stand-in for that variable under `vars`.',
    },
  );
}
