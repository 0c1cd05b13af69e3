import type { Comparison } from './comparison.ts';
import { withProject } from './project.ts';

/** Generates, joins and aggregates six million rows. */
const LONG_QUERY = `SELECT orderpriority, returnflag, sum(extendedprice * (1 - discount)), count(DISTINCT partkey)
FROM tpch.sf1.lineitem JOIN tpch.sf1.orders USING (orderkey) GROUP BY 1, 2`;

/** The default compiler settings against `jit: full`, on one native node. */
export async function compareJit(runs: number): Promise<Comparison[]> {
  const [quickFirst = NaN, ...quick] = await timeQueries('quick', runs + 1);
  const [fullFirst = NaN, ...full] = await timeQueries('full', runs + 1);
  return [
    {
      title: "A long query's first run, against `jit: full`",
      unit: 's',
      ldk: [quickFirst],
      baseline: [fullFirst],
    },
    { title: 'Its later runs, against the same', unit: 's', ldk: quick, baseline: full, target: 1.15 },
  ];
}

function timeQueries(jit: 'quick' | 'full', times: number): Promise<number[]> {
  const settings = `runtime: native\ntrino: { workers: 0, jit: ${jit} }\ncatalogs: { tpch: { type: tpch } }\n`;
  return withProject({ 'ldk.yaml': settings }, async ({ start, ldk }) => {
    await start();
    const seconds: number[] = [];
    while (seconds.length < times) seconds.push((await ldk('sql', LONG_QUERY)).seconds);
    return seconds;
  });
}
