import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { DEFAULT_VERSION } from '../src/stack/versions.ts';
import { type Comparison, formatComparisons, meetsTarget } from './comparison.ts';
import { comparePlanSizes } from './plan-scale.ts';
import { compareStartUp } from './start-up.ts';

const { values } = parseArgs({
  options: {
    image: { type: 'string', default: `trinodb/trino:${DEFAULT_VERSION}` },
    only: { type: 'string' },
    runs: { type: 'string', default: '3' },
  },
});

const runs = Number(values.runs);
const comparisons: Comparison[] = [
  ...(values.only === 'plan' ? [] : await compareStartUp(values.image, runs)),
  ...(values.only === 'start' ? [] : await comparePlanSizes(runs)),
];
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${values.image} on ${cpus().length} cores (${cpus()[0]?.model}), ${memory}; medians of ${values.runs}\n`,
);
console.log(formatComparisons(comparisons));
process.exitCode = comparisons.every(meetsTarget) ? 0 : 1;
