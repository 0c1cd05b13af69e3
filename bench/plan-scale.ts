import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import type { Comparison } from './comparison.ts';

const LDK = resolve('dist/cli/main.js');
const PRINT_PEAK_MEMORY =
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))';
const MEMORY_LIMIT_MB = 400;

interface Sample {
  readonly seconds: number;
  readonly megabytes: number;
}

/** A plan with no change, for 100 built models and then for 1,000, on one native node. */
export async function comparePlanSizes(runs: number): Promise<Comparison[]> {
  const dir = await mkdtemp(join(tmpdir(), 'ldk-bench-'));
  const options = { cwd: join(dir, 'project'), env: { XDG_DATA_HOME: join(dir, 'data') } };
  const measure = async (size: number): Promise<Sample[]> => {
    for (let index = 0; index < size; index++)
      await writeFile(join(options.cwd, 'models', `m${index}.sql`), modelText(index));
    await execa(process.execPath, [LDK, 'up'], options);
    const samples: Sample[] = [];
    for (let run = 0; run < runs; run++) {
      const { stdout, stderr, durationMs } = await execa(
        process.execPath,
        ['--import', PRINT_PEAK_MEMORY, LDK, 'plan'],
        options,
      );
      if (!stdout.startsWith('No changes')) throw new Error(`The plan is not empty:\n${stdout}`);
      samples.push({ seconds: durationMs / 1000, megabytes: Number(stderr) / 1000 });
    }
    return samples;
  };
  await mkdir(join(options.cwd, 'models'), { recursive: true });
  await writeFile(
    join(options.cwd, 'ldk.yaml'),
    'runtime: native\ntrino: { workers: 0 }\ncatalogs: { tpch: { type: tpch } }\n',
  );
  try {
    const small = await measure(100);
    const large = await measure(1000);
    const of = (samples: readonly Sample[], key: keyof Sample): number[] =>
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
    ];
  } finally {
    await execa(process.execPath, [LDK, 'reset', '--yes'], options);
    await rm(dir, { recursive: true });
  }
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
