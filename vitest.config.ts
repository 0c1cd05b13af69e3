import { defineConfig } from 'vitest/config';

const quick = {
  testTimeout: 30_000,
  // Vitest's own limits are too short on a busy machine.
  hookTimeout: 60_000,
  expect: { poll: { timeout: 10_000 } },
  // Vitest would leave one core idle.
  maxWorkers: '100%',
  sequence: { groupOrder: 1 },
};

const withMockedModules = [
  'test/workflows/check/machine-rules.test.ts',
  'test/workflows/run/scheduler.test.ts',
];
const onSharedCluster = ['test/trino-backed/**/*.test.ts', 'test/e2e/**/*.test.ts'];
const onOwnClusters = ['test/lifecycle/**/*.test.ts'];
const onInstalledPackage = ['test/package/**/*.test.ts'];

// The projects run one after another, so that a small machine never holds more clusters than a test needs.
export default defineConfig({
  test: {
    globalSetup: ['test/support/setup/grammar.ts'],
    projects: [
      {
        test: {
          ...quick,
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: [...withMockedModules, ...onSharedCluster, ...onOwnClusters, ...onInstalledPackage],
          // Loading the source anew for each file would take a third of the time.
          isolate: false,
        },
      },
      { test: { ...quick, name: 'quick-mocked', include: withMockedModules } },
      {
        test: {
          name: 'cluster',
          include: onSharedCluster,
          globalSetup: ['test/support/setup/command.ts', 'test/support/setup/shared-cluster.ts'],
          fileParallelism: false,
          isolate: false,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          sequence: { groupOrder: 2 },
        },
      },
      {
        test: {
          name: 'lifecycle',
          include: onOwnClusters,
          globalSetup: ['test/support/setup/command.ts', 'test/support/setup/docker-notice.ts'],
          setupFiles: ['test/support/setup/stop-shared-cluster.ts'],
          fileParallelism: false,
          testTimeout: 300_000,
          // A hook may have to download Trino.
          hookTimeout: 900_000,
          sequence: { groupOrder: 3 },
        },
      },
      {
        test: {
          name: 'package',
          include: onInstalledPackage,
          testTimeout: 300_000,
          // Removing an installation's many files.
          hookTimeout: 60_000,
          sequence: { groupOrder: 4 },
        },
      },
    ],
  },
});
