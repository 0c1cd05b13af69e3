import type { Comparison } from './comparison.ts';
import { sampleLdk, withProject, writeFiles } from './project.ts';

const modelOf = (rows: number, stamp: number): string => `import numpy as np
import pandas as pd
from sqlmesh import model

@model("bench.orders", kind="FULL", stamp="${stamp}", columns={"id": "bigint", "customer": "varchar", "amount": "decimal(18,2)", "placed": "timestamp(6)"})
def execute(context, **kwargs):
    ids = np.arange(1, ${rows} + 1)
    return pd.DataFrame({"id": ids, "customer": [f"customer {n % 9973}" for n in ids], "amount": ids / 100, "placed": pd.to_datetime(ids, unit="s")})
`;

/** Whole `ldk plan` commands that each build one Python model, on one native node. Python's own memory is not counted. */
export function comparePythonModel(runs: number, rows: number = 1_000_000): Promise<Comparison[]> {
  const files = {
    'ldk.yaml': 'runtime: native\ntrino: { workers: 0 }\n',
    'config.yaml':
      'gateways:\n  default:\n    connection: { type: trino, catalog: lakehouse }\nmodel_defaults: { dialect: trino }\n',
  };
  return withProject(files, async (project) => {
    const { trino } = await project.start();
    const megabytes = async (size: number, run: number): Promise<number> => {
      await writeFiles(project.root, { 'models/orders.py': modelOf(size, run) });
      const sample = await sampleLdk(project, 'plan', '--auto-apply');
      const { rows: found } = await trino.query('SELECT count(*), sum(id) FROM lakehouse.bench.orders');
      if (String(found) !== String([size, (size * (size + 1)) / 2]))
        throw new Error(`The table has ${found}.`);
      return sample.megabytes;
    };
    const [baseline, ldk]: [number[], number[]] = [[], []];
    for (let run = 0; run < runs; run++) {
      baseline.push(await megabytes(rows / 10, run));
      ldk.push(await megabytes(rows, run));
    }
    const title = `Peak memory of ldk for a Python model of ${rows.toLocaleString('en-US')} rows, against a tenth of them`;
    return [{ title, unit: 'MB', ldk, baseline, target: 1.5 }];
  });
}
