import { rm } from 'node:fs/promises';
import { projectCacheFile } from '../../src/core/project-cache.ts';
import type { Comparison } from './comparison.ts';
import { type BenchProject, type Sample, sampleLdk, withProject, writeFiles } from './project.ts';

const SETTINGS = 'runtime: native\ntrino: { workers: 0 }\ncatalogs: { tpch: { type: tpch } }\n';
const MEMORY_LIMIT_MB = 400;
const COMMENTS_LIMIT_S = 2;

/** A plan with no change, for 100, 1,000 and 5,000 built models on one native node, and a column's lineage. */
export function comparePlanSizes(runs: number): Promise<Comparison[]> {
  return withProject({ 'ldk.yaml': SETTINGS }, async (project) => {
    const small = await measure(project, 100, runs);
    const large = await measure(project, 1000, runs);
    const [first, again] = await measureLineage(project, 1000, runs);
    const largest = await measure(project, 5000, runs);
    const of = (samples: readonly Sample[], key: 'seconds' | 'megabytes'): number[] =>
      samples.map((sample) => sample[key]);
    return [
      {
        title: 'Unchanged plan of 1,000 models, against 100',
        unit: 's',
        ldk: of(large, 'seconds'),
        baseline: of(small, 'seconds'),
        target: 12,
      },
      {
        title: 'Its peak memory, against the limit',
        unit: 'MB',
        ldk: of(large, 'megabytes'),
        baseline: [MEMORY_LIMIT_MB],
        target: 1,
      },
      {
        title: 'Unchanged plan of 5,000 models, against 1,000',
        unit: 's',
        ldk: of(largest, 'seconds'),
        baseline: of(large, 'seconds'),
        target: 5,
      },
      ...Object.entries({ 'with nothing cached': first, 'asked again': again }).map(([when, samples]) => ({
        title: `Lineage of a column through 1,000 models, ${when}, against that plan`,
        unit: 's' as const,
        ldk: of(samples, 'seconds'),
        baseline: of(large, 'seconds'),
        target: 2,
      })),
    ];
  });
}

/** A plan that only gives each of a table's 400 columns a new description, on one native node. */
export function compareComments(runs: number): Promise<Comparison[]> {
  return withProject({ 'ldk.yaml': SETTINGS }, async (project) => {
    const seconds: number[] = [];
    await project.start();
    for (let run = 0; run <= runs; run++) {
      const columns = Array.from({ length: 400 }, (_, index) => `${index} AS c${index} /* Text ${run} */`);
      const text = `MODEL (name s.wide, kind FULL);\nSELECT\n${columns.join(',\n')}\nFROM tpch.tiny.region;`;
      await writeFiles(project.root, { 'models/wide.sql': text });
      seconds.push((await project.ldk('plan', '--auto-apply')).seconds);
      const { stdout } = await project.ldk('sql', 'SHOW COLUMNS FROM s.wide');
      if (stdout.split(`Text ${run}`).length !== 401) throw new Error(`Comments are missing:\n${stdout}`);
    }
    const title = 'Publishing 400 described columns, against the limit';
    // The first plan also builds the table.
    return [{ title, unit: 's', ldk: seconds.slice(1), baseline: [COMMENTS_LIMIT_S], target: 1 }];
  });
}

async function measure(project: BenchProject, size: number, runs: number): Promise<Sample[]> {
  const files = Array.from({ length: size }, (_, index) => [`models/m${index}.sql`, modelText(index)]);
  await writeFiles(project.root, Object.fromEntries(files));
  await project.ldk('up');
  const samples: Sample[] = [];
  for (let run = 0; run < runs; run++) {
    const sample = await sampleLdk(project, 'plan');
    if (!sample.stdout.startsWith('No changes')) throw new Error(`The plan is not empty:\n${sample.stdout}`);
    samples.push(sample);
  }
  return samples;
}

/** The column passes through every model, and is in every filter and audit. */
async function measureLineage(
  project: BenchProject,
  size: number,
  runs: number,
): Promise<[Sample[], Sample[]]> {
  const [first, again]: [Sample[], Sample[]] = [[], []];
  for (let run = 0; run < runs; run++) {
    await rm(projectCacheFile('lineage', project.root), { force: true });
    for (const samples of [first, again]) {
      const sample = await sampleLdk(project, 'lineage', 's0.m0', '--column', 'regionkey');
      if (!sample.stdout.includes(`.m${size - 1}.regionkey`))
        throw new Error('The lineage lacks the last model.');
      samples.push(sample);
    }
  }
  return [first, again];
}

/** Chains of four views, each on a FULL model with an audit. Each chain's table also reads an earlier one. */
function modelText(index: number): string {
  const isTable = index % 5 === 0;
  const parent = isTable ? Math.floor(index / 10) * 5 : index - 1;
  const name = (number: number): string => `s${number % 10}.m${number}`;
  return `MODEL (
  name ${name(index)},
  ${isTable ? 'kind FULL, audits (not_null(columns := regionkey))' : 'kind VIEW'},
  grain regionkey
);
SELECT regionkey, upper(name) AS name, CASE WHEN regionkey > ${index % 5} THEN 'far' ELSE 'near' END AS distance
FROM ${index === 0 ? 'tpch.tiny.region' : name(parent)}
WHERE regionkey >= 0;
`;
}
