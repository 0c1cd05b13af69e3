import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { terminalProgress } from '../../../src/cli/terminal/progress.ts';
import { DEFAULT_VERSION } from '../../../src/cluster/render/versions.ts';
import { UserError } from '../../../src/core/errors.ts';
import { userCacheDir } from '../../../src/core/user-dirs.ts';
import { trinoRelease } from '../release.ts';
import { THOROUGH } from '../thorough.ts';
import { engineAnswers, withPrivateEngine } from './docker-engine.ts';
import { postgresImage, testImage } from './images.ts';
import { COMPOSE, ENGINE_NEEDS, NEEDS, PODMAN_NEEDS } from './needs.ts';
import { IS_CI, IS_ROOT, provide } from './provide.ts';
import { seaweedfsImage } from './seaweedfs-image.ts';

// `npm test`: gets what the tests need, runs Vitest with the given arguments, and stops what it started.

const VITEST = join('node_modules', '.bin', 'vitest');
/** What of the shared cluster's tests also runs on a REST catalog, unless all do: the engine and the loader. */
const REST_SAMPLE = [
  'e2e/kinds',
  'trino-backed/ingest',
  '--testNamePattern=^time-range models|staged as SQL',
];

const args = process.argv.slice(2);
const interrupt = new AbortController();
const task = { progress: terminalProgress({ live: false }), signal: interrupt.signal };
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupt.abort());

process.exitCode = await main().catch((error) => {
  if (interrupt.signal.aborted) return 130;
  if (!(error instanceof UserError)) throw error;
  console.error([error.message, ...error.details, error.fix].join('\n'));
  return 1;
});

async function main() {
  const isWholeSuite = args.length === 0;
  const usesDocker = isWholeSuite || (await selectedFiles()).includes('test/lifecycle/');
  const hasEngine = usesDocker && (await engineAnswers());
  const mayStartEngine = usesDocker && !hasEngine && IS_ROOT && process.platform === 'linux';
  const needs = [
    ...NEEDS,
    ...(hasEngine ? [COMPOSE] : []),
    ...(mayStartEngine ? ENGINE_NEEDS : []),
    ...(usesDocker && THOROUGH && IS_ROOT ? PODMAN_NEEDS : []),
  ];
  const { missing, advice } = await provide(needs, task);
  if (missing.length > 0) {
    const message = `The tests need ${missing.map(({ name }) => name).join(', ')}.`;
    if (isWholeSuite && missing.some((need) => IS_CI || !ENGINE_NEEDS.includes(need)))
      throw new UserError(message, { code: 'program-missing', fix: advice });
    task.progress.warn(`${message} ${advice}`);
  }

  const { java } = await trinoRelease(DEFAULT_VERSION, task);
  // Some tests run an earlier ldk, or this one with an empty cache.
  if (java.path.startsWith(userCacheDir())) process.env.JAVA_HOME = dirname(dirname(java.path));

  // Installing an engine may have started it.
  if (!mayStartEngine || missing.some((need) => ENGINE_NEEDS.includes(need)) || (await engineAnswers()))
    return vitest();
  return withPrivateEngine(task, async (isRunning) => {
    if (!isRunning) return vitest();
    // In the whole suite, the tests that need the images come last.
    const images = Promise.allSettled([testImage(), postgresImage(), seaweedfsImage()]);
    if (!isWholeSuite) await task.progress.step('Build the test images', () => images);
    const [exitCode, built] = await Promise.all([vitest(), images]);
    for (const result of built) if (result.status === 'rejected') throw result.reason;
    return exitCode;
  });
}

async function selectedFiles() {
  return (await execa(VITEST, ['list', ...args, '--filesOnly'], { reject: false })).stdout;
}

async function vitest() {
  const exitCode = await runVitest(args);
  if (exitCode !== 0 || args.length > 0) return exitCode;
  const env = { LDK_TEST_LAKEHOUSE: 'rest', LDK_TEST_SHARED_ROOT: undefined };
  return runVitest(['--project', 'cluster', ...(THOROUGH ? [] : REST_SAMPLE)], env);
}

async function runVitest(selection: string[], env = {}) {
  const options = { env, stdio: 'inherit', reject: false, cancelSignal: interrupt.signal } as const;
  return (await execa(VITEST, ['run', ...selection], options)).exitCode ?? 1;
}
