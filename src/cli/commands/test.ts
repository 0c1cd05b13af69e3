import picomatch from 'picomatch';
import { formatPlace, misuse, UserError } from '../../core/errors.ts';
import { count, didYouMean } from '../../core/words.ts';
import { environmentFrom } from '../../engine/environment-name.ts';
import { projectColumns } from '../../engine/project-columns.ts';
import {
  loadUnitTests,
  runUnitTests,
  type UnitTest,
  type UnitTestResult,
} from '../../engine/quality/unit-tests.ts';
import { findProjectRoot } from '../../project/files/find-root.ts';
import { findModel } from '../../project/models/select.ts';
import { loadProject, type Project } from '../../project/project.ts';
import { createTest } from '../../workflows/create-test/create-test.ts';
import type { CommandContext, Declaration, OptionsOf, Outcome } from '../command.ts';
import * as common from '../options/common.ts';
import { paint } from '../terminal/colour.ts';
import { printable } from '../terminal/printable.ts';
import { reachCluster, withWorkspace } from '../workspace.ts';

export const declaration = {
  usage: 'test [pattern]',
  summary: 'Run the unit tests in tests/ on Trino',
  arguments: { pattern: 'only the tests whose name, model or file contains this' },
  options: [
    { flags: '--create <model>', help: "write a new test from a few live rows of this model's parents" },
    { flags: '--env <env>', help: 'the environment in which --create reads them' },
    common.gateway,
  ],
} as const satisfies Declaration;

type Options = OptionsOf<typeof declaration>;

export async function run(
  context: CommandContext,
  options: Options,
  [pattern]: readonly string[],
): Promise<Outcome> {
  const project = await loadProject(findProjectRoot(context.dir), options.gateway);
  if (options.create !== undefined && pattern === undefined)
    return create(context, project, options.create, options.env);
  if (options.create !== undefined || options.env !== undefined)
    throw misuse('--create takes no pattern, and --env goes only with --create.', 'Leave it out.');
  const all = await loadUnitTests(project);
  const tests = pattern ? matching(all, pattern) : all;
  if (tests.length === 0) {
    return {
      text: 'The project has no unit tests. They go in tests/test_<name>.yaml.',
      json: { ok: true, tests },
    };
  }
  const cluster = await reachCluster(context, project.config);
  const trino = cluster.trino.withSession({ properties: project.config.sessionProperties });
  const results = await runUnitTests({
    trino,
    progress: context.progress,
    signal: context.signal,
    project,
    tests,
    columnsOf: projectColumns(trino, project),
  });
  const failures = results.filter(({ failure }) => failure).length;
  const summary = `${results.length - failures} of ${count(results.length, 'test')} passed.`;
  return {
    text: [...results.flatMap(resultLines), summary].join('\n'),
    json: { ok: failures === 0, tests: results },
    failed: failures > 0,
  };
}

async function create(
  context: CommandContext,
  project: Project,
  typed: string,
  env: string | undefined,
): Promise<Outcome> {
  const { config, models } = project;
  const model = findModel(models, typed, config.catalog);
  const environment = environmentFrom(env, config, context.progress);
  const created = await withWorkspace(context, config, (workspace) =>
    context.progress.step('Find rows that give output', () =>
      createTest(workspace, project, model, environment),
    ),
  );
  const { file, inputRows, outputRows, omitted } = created;
  const lines = [
    `Wrote ${file}, with ${count(inputRows, 'input row')} and ${count(outputRows, 'output row')}.`,
    ...(omitted.length > 0 ? [`It leaves out ${omitted.join(', ')}, which no two runs give alike.`] : []),
    'It expects what the model gives today, so check that those rows are right.',
  ];
  return { text: lines.map(printable).join('\n'), json: created };
}

/** The pattern is looked for in each test's name, its model and `file::name`. */
function matching(tests: readonly UnitTest[], pattern: string): UnitTest[] {
  const matches = picomatch(pattern, { contains: true, nocase: true, bash: true });
  const found = tests.filter(
    ({ name, model, place }) => matches(model.key) || matches(`${place.file}::${name}`),
  );
  if (found.length > 0) return found;
  const names = tests.map(({ name }) => name);
  throw new UserError(`No unit test matches ${pattern}.`, {
    code: 'not-found',
    fix: `${didYouMean(pattern, names)}Give part of a test's name, model or file.`,
    exitCode: 2,
  });
}

function resultLines({ name, failure }: UnitTestResult): string[] {
  if (!failure) return [`${paint('green', '✔')} ${printable(name)}`];
  return [
    `${paint('red', '✖')} ${printable(`${name}: ${failure.message}`)}`,
    `    at ${paint('cyan', formatPlace(failure.place))}`,
    ...failure.details.map((line) => `    ${diffLine(printable(line))}`),
    `    Fix: ${failure.fix}`,
  ];
}

function diffLine(line: string): string {
  if (line.startsWith('-')) return paint('red', line);
  return line.startsWith('+') ? paint('green', line) : line;
}
