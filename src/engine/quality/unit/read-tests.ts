import * as z from 'zod';
import { digest } from '../../../core/digest.ts';
import { type Place, UserError } from '../../../core/errors.ts';
import type { Interval, VariableValue } from '../../../core/sql/macro-context.ts';
import { tableKey } from '../../../core/sql/names.ts';
import { DAY_MS, parseEnd, parseTime } from '../../../core/time.ts';
import { didYouMean } from '../../../core/words.ts';
import { listFiles } from '../../../project/files/list.ts';
import { readTextFile } from '../../../project/files/text-file.ts';
import type { Model } from '../../../project/models/model.ts';
import { parseTableName } from '../../../project/models/table-name.ts';
import { UnknownModelError } from '../../../project/models/unknown-model.ts';
import type { Project } from '../../../project/project.ts';
import { inLocalCatalog } from '../../../project/python/catalogs.ts';
import { trinoType } from '../../../project/python/project-sql.ts';
import { parseYaml, type Yaml } from '../../../project/yaml/file.ts';
import { anyValue, flag, mapping, section, text } from '../../../project/yaml/schema.ts';
import { readTestData, type TestData, type TestFile } from './read-rows.ts';

export interface UnitTest {
  readonly name: string;
  readonly place: Place;
  /** Of the text of its file. */
  readonly fileDigest: string;
  readonly model: Model;
  /** By table key. */
  readonly inputs: ReadonlyMap<string, TestData>;
  readonly outputs: readonly ExpectedOutput[];
  readonly window: Interval;
  /** The clock stands still at it. */
  readonly executionTime: number;
  readonly variables: Readonly<Record<string, VariableValue>>;
}

export interface ExpectedOutput extends TestData {
  /** Absent for the whole query. */
  readonly cte?: string | undefined;
}

const TIME_VARIABLES = ['start', 'end', 'execution_time', 'latest'];

const testSchema = section({
  model: text,
  inputs: mapping.optional(),
  outputs: section({ ...anyValue('query'), ctes: mapping.optional(), partial: flag.optional() }),
  vars: mapping.optional(),
  // The last two say where the Python tools put the inputs. Here nothing is stored.
  ...anyValue('description', 'schema', 'gateway'),
});

/** Other YAML files under tests/ may hold rows for `path`. */
export function unitTestFiles({ config }: Project): string[] {
  return listFiles(config, 'tests', ['.yaml', '.yml']).filter((path) => /\/test[^/]*$/i.test(path));
}

export async function loadUnitTests(
  project: Project,
  paths: readonly string[] = unitTestFiles(project),
): Promise<UnitTest[]> {
  const tests: UnitTest[] = [];
  for (const path of paths)
    tests.push(...(await parseUnitTests(project, path, readTextFile(project.root, path))));
  return tests;
}

export async function parseUnitTests(project: Project, path: string, source: string): Promise<UnitTest[]> {
  const yaml = parseYaml(source, path);
  const file = {
    root: project.root,
    lines: source.split('\n'),
    typeText: (type: Yaml) => trinoType(type, project.config),
  };
  yaml.parse(mapping.nullable());
  const tests: UnitTest[] = [];
  const fileDigest = digest(source);
  for (const [name, test] of yaml.entries())
    tests.push({ ...(await readTest(name, test, project, file)), fileDigest });
  return tests;
}

async function readTest(
  name: string,
  yaml: Yaml,
  project: Project,
  file: TestFile,
): Promise<Omit<UnitTest, 'fileDigest'>> {
  yaml.parse(testSchema);
  const inputs = new Map<string, TestData>();
  for (const [table, input] of yaml.at('inputs').entries()) {
    const key = keyOf(table, input, project.config);
    if (inputs.has(key))
      throw new UserError(`The input ${key} is given twice.`, {
        code: 'unit-test',
        fix: 'Keep one.',
        place: input.place,
      });
    inputs.set(key, await readTestData(input, file));
  }
  const outputs = await readOutputs(yaml.at('outputs'), file);
  return {
    name,
    place: yaml.place,
    model: testedModel(yaml.at('model'), project),
    inputs,
    outputs,
    ...readVars(yaml.at('vars')),
  };
}

function keyOf(written: string, { place }: Yaml, config: Project['config']): string {
  return tableKey(inLocalCatalog(parseTableName(written, config.catalog, place), config));
}

function testedModel(yaml: Yaml, { models, config }: Project): Model {
  const key = keyOf(yaml.parse(text), yaml, config);
  const model = models.find((candidate) => candidate.key === key);
  if (model?.query || model?.python) return model;
  const facts = {
    code: 'unit-test',
    fix: 'Name a SQL or Python model of this project.',
    place: yaml.place,
  } as const;
  if (model) throw new UserError(`${key} is a seed, which has no query to test.`, facts);
  const keys = models.map((candidate) => candidate.key);
  throw new UnknownModelError(key, `There is no model ${key}.`, {
    ...facts,
    fix: didYouMean(key, keys) + facts.fix,
  });
}

async function readOutputs(yaml: Yaml, file: TestFile): Promise<ExpectedOutput[]> {
  const written: [string | undefined, Yaml][] = yaml.at('ctes').entries();
  if (yaml.at('query').value !== undefined) written.push([undefined, yaml.at('query')]);
  if (written.length === 0) {
    throw new UserError('This test expects nothing.', {
      code: 'unit-test',
      fix: 'Give it outputs.query, or outputs.ctes.',
      place: yaml.place,
    });
  }
  const outputs: ExpectedOutput[] = [];
  for (const [cte, output] of written) {
    const data = await readTestData(output, file);
    outputs.push({
      ...data,
      cte,
      partial: data.partial ?? yaml.at('partial').parse(flag.nullish()) ?? false,
    });
  }
  return outputs;
}

/** Times that are not given are 1970-01-01, so that a test gives the same result on any day. */
function readVars(yaml: Yaml): Pick<UnitTest, 'window' | 'executionTime' | 'variables'> {
  const time = (name: string, parse: typeof parseTime, now: number): number | undefined => {
    const written = yaml.at(name).parse(text.nullish());
    return written ? parse(written, now, yaml.at(name).place) : undefined;
  };
  const executionTime =
    time('execution_time', parseTime, Date.now()) ?? time('latest', parseTime, Date.now());
  const now = executionTime ?? Date.now();
  const others = yaml.entries().filter(([name]) => !TIME_VARIABLES.includes(name));
  return {
    executionTime: executionTime ?? 0,
    window: { start: time('start', parseTime, now) ?? 0, end: time('end', parseEnd, now) ?? DAY_MS },
    variables: Object.fromEntries(others.map(([name, value]) => [name.toLowerCase(), value.parse(z.json())])),
  };
}
