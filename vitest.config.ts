import { defineConfig } from 'vitest/config';

const onSharedCluster = ['test/trino-backed/**/*.test.ts', 'test/e2e/**/*.test.ts'];
const onOwnClusters = ['test/lifecycle/**/*.test.ts'];
const onInstalledPackage = ['test/package/**/*.test.ts'];

// The projects run one after another, so that a small machine never holds more clusters than a test needs.
export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'quick',
          include: ['test/**/*.test.ts'],
          exclude: [...onSharedCluster, ...onOwnClusters, ...onInstalledPackage],
          testTimeout: 30_000,
          // Vitest would leave one core idle.
          maxWorkers: '100%',
          sequence: { groupOrder: 1 },
        },
      },
      {
        test: {
          name: 'cluster',
          include: onSharedCluster,
          globalSetup: ['test/support/setup/command.ts', 'test/support/setup/shared-cluster.ts'],
          fileParallelism: false,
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
