import { mapAtOnce } from '../../core/at-once.ts';
import { type Place, UserError } from '../../core/errors.ts';
import { type Progress, silentProgress } from '../../core/progress.ts';
import { cteNames, hasOuterOrderBy, selectCte } from '../../core/sql/ctes.ts';
import type { Sql } from '../../core/sql/fragment.ts';
import type { Tokens } from '../../core/sql/lexer.ts';
import type { Column } from '../../core/sql/names.ts';
import type { Trino } from '../../core/trino/trino.ts';
import { count, didYouMean } from '../../core/words.ts';
import { withSecrets } from '../../project/models/secret-placeholders.ts';
import type { Project } from '../../project/project.ts';
import { bindInputs, type ColumnsOf } from './unit/bind-inputs.ts';
import { type DataRow, fromValue } from './unit/datum.ts';
import type { PassedTests } from './unit/passed-tests.ts';
import { MAX_ROWS, tooManyRows } from './unit/read-rows.ts';
import type { ExpectedOutput, UnitTest } from './unit/read-tests.ts';
import { diffRows } from './unit/row-diff.ts';

export { loadUnitTests, type UnitTest } from './unit/read-tests.ts';

export interface UnitTestRun {
  readonly trino: Trino;
  /** For what a Python model prints. */
  readonly progress?: Progress;
  readonly signal?: AbortSignal | undefined;
  readonly project: Project;
  readonly tests: readonly UnitTest[];
  /** The columns of a model or a source table, where they can be known. */
  readonly columnsOf: ColumnsOf;
  /** Absent: every test runs. */
  readonly passed?: PassedTests | undefined;
}

export interface UnitTestResult {
  readonly name: string;
  readonly model: string;
  readonly place: Place;
  /** Absent when the test passes. */
  readonly failure?: TestFailure;
}

interface TestFailure {
  readonly message: string;
  readonly place: Place;
  /** The row diff, or what Trino said. */
  readonly details: readonly string[];
  readonly fix: string;
}

/** Only reads: each input is a list of values inside the query. */
export function runUnitTests(run: UnitTestRun): Promise<UnitTestResult[]> {
  return mapAtOnce(run.tests, run.project.config.concurrentTasks, (test) => runUnitTest(run, test));
}

export function unitTestFailure(results: readonly UnitTestResult[]): UserError | undefined {
  const failed = results.flatMap(({ name, failure }) => (failure ? [{ name, ...failure }] : []));
  const [first] = failed;
  if (!first) return undefined;
  return new UserError(`${failed.length} of ${count(results.length, 'unit test')} failed.`, {
    code: 'unit-test-failed',
    place: first.place,
    details: failed.flatMap(({ name, message, details }) => [
      `${name}: ${message}`,
      ...details.map((line) => `  ${line}`),
    ]),
    fix: `${first.fix} \`ldk test\` runs the tests alone.`,
  });
}

async function runUnitTest(
  { trino, progress = silentProgress, signal, project, columnsOf, passed }: UnitTestRun,
  test: UnitTest,
): Promise<UnitTestResult> {
  const result = { name: test.name, model: test.model.key, place: test.place };
  try {
    const testSql = await bindInputs(test, project, columnsOf);
    const { sessionProperties } = withSecrets(test.model, project.config);
    const session = trino.withSession({ properties: sessionProperties });
    const reader = { config: project.config, trino: session, progress, signal, bind: testSql.bind };
    const returned =
      test.model.python && (await (await import('./unit/python-query.ts')).pythonQuery(test, reader));
    for (const output of test.outputs) {
      const query = queryFor(testSql.query, output);
      const statements = {
        actual: returned ?? testSql.bind(query),
        expected: output.query && testSql.fromTemplate(output.query),
      };
      const check = (): Promise<void> => checkOutput(session, output, statements, hasOuterOrderBy(query));
      const inputs = [
        [statements.actual.text, statements.expected?.text],
        [test.fileDigest, test.name, output.cte, output.fileDigest],
        [project.config.sessionProperties, sessionProperties],
      ];
      await (passed && !returned ? passed.unlessPassed(inputs, testSql.rendered, check) : check());
    }
    return result;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { message, place = test.place, details, fix } = error;
    return { ...result, failure: { message, place, details, fix } };
  }
}

async function checkOutput(
  trino: Trino,
  output: ExpectedOutput,
  statements: { readonly actual: Sql; readonly expected: Sql | undefined },
  ordered: boolean,
): Promise<void> {
  const { place, cte, partial } = output;
  const subject = cte === undefined ? 'The query' : `The CTE ${cte}`;
  const actual = await fetchRows(trino, statements.actual, place);
  const expected = statements.expected
    ? (await fetchRows(trino, statements.expected, place)).rows
    : output.rowsFor(actual.columns);
  const named = new Set(expected.flatMap((row) => [...row.keys()]));
  const given = actual.columns.map(({ name }) => name);
  const absent = [...named].find((name) => !given.includes(name));
  if (absent !== undefined) {
    throw new UserError(`${subject} has no column ${absent}.`, {
      code: 'unit-test',
      fix: `${didYouMean(absent, given)}Its columns are ${given.join(', ')}.`,
      place,
    });
  }
  const columns = actual.columns.filter(({ name }) => !partial || named.size === 0 || named.has(name));
  const mismatch = diffRows({ columns, expected, actual: actual.rows, ordered });
  if (!mismatch) return;
  const hint =
    columns.length > named.size && named.size > 0
      ? ' To compare only the columns that it names, add partial: true.'
      : '';
  throw new UserError(`${subject} gave ${mismatch.summary}.`, {
    code: 'unit-test',
    details: mismatch.lines,
    fix: `Correct the model, or the rows that the test expects.${hint}`,
    place,
  });
}

function queryFor(query: Tokens, { cte, place }: ExpectedOutput): Tokens {
  const selected = cte === undefined ? query : selectCte(query, cte);
  if (selected) return selected;
  throw new UserError(`The query has no CTE ${cte}.`, {
    code: 'unit-test',
    fix: `${didYouMean(cte ?? '', cteNames(query))}Name a CTE of the outer query.`,
    place,
  });
}

async function fetchRows(
  trino: Trino,
  query: Sql,
  place: Place,
): Promise<{ columns: Column[]; rows: DataRow[] }> {
  let columns: Column[] = [];
  const rows: DataRow[] = [];
  for await (const page of trino.stream(query)) {
    if (rows.length + page.rows.length > MAX_ROWS) throw tooManyRows(place);
    if (page.columns.length > 0)
      columns = page.columns.map(({ name, type }) => ({ name: name.toLowerCase(), type }));
    for (const row of page.rows)
      rows.push(new Map(columns.map(({ name }, index) => [name, fromValue(row[index])])));
  }
  return { columns, rows };
}
