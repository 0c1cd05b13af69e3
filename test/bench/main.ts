import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { officialImage } from '../../src/cluster/render/versions.ts';
import { type Comparison, formatComparisons, meetsTarget } from './comparison.ts';
import { compareDiff } from './diff.ts';
import { compareDownloads } from './download.ts';
import { compareFeatures } from './features/suite.ts';
import { compareHelp } from './help.ts';
import { compareIngest } from './ingest.ts';
import { compareJit } from './jit.ts';
import { compareKoralium } from './koralium.ts';
import { compareLakehouses } from './lakehouse.ts';
import { compareDialects, compareModels, compareRebuilds, compareSeeds } from './models.ts';
import { compareComments, comparePlanSizes } from './plan-scale.ts';
import { comparePythonModel } from './python-model.ts';
import { compareRollups } from './rollups.ts';
import { compareServing } from './serve.ts';
import { compareStartUp } from './start-up.ts';
import { compareStarter } from './starter.ts';

const { values } = parseArgs({
  options: {
    image: { type: 'string', default: officialImage() },
    only: { type: 'string', multiple: true },
    runs: { type: 'string', default: '3' },
    scale: { type: 'string', default: '1' },
  },
});
const runs = Number(values.runs);

const SUITES: Readonly<Record<string, () => Promise<Comparison[]>>> = {
  start: () => compareStartUp(values.image, runs),
  starter: () => compareStarter(runs),
  download: () => compareDownloads(),
  lakehouse: () => compareLakehouses(runs),
  models: () => compareModels(runs),
  dialect: () => compareDialects(runs),
  rebuild: () => compareRebuilds(runs),
  seed: () => compareSeeds(runs),
  help: () => compareHelp(runs),
  jit: () => compareJit(runs),
  ingest: () => compareIngest(runs),
  koralium: () => compareKoralium(runs),
  diff: () => compareDiff(runs),
  comments: () => compareComments(runs),
  plan: () => comparePlanSizes(runs),
  features: () => compareFeatures(Number(values.scale)),
  rollups: () => compareRollups(runs),
  serve: () => compareServing(runs),
  'python-model': () => comparePythonModel(runs),
};

const comparisons: Comparison[] = [];
for (const name of values.only ?? Object.keys(SUITES)) {
  const suite = SUITES[name];
  if (!suite) throw new Error(`--only takes one of: ${Object.keys(SUITES).join(', ')}.`);
  comparisons.push(...(await suite()));
}
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(`${cpus().length} cores (${cpus()[0]?.model}), ${memory}; medians of ${runs}\n`);
console.log(formatComparisons(comparisons));
process.exitCode = comparisons.every(meetsTarget) ? 0 : 1;
