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
  'test/semantic/sql/statement.test.ts',
  'test/workflows/check/machine-rules.test.ts',
  'test/workflows/run/scheduler.test.ts',
];
/** They rely on shell scripts, Unix paths and file modes, a local PostgreSQL, or the native runtime. */
const needingPosix = [
  'test/cli/{completion,report-error}.test.ts',
  'test/cluster/{engine,identity,native,programs,trino-jars}.test.ts',
  'test/engine/load/disk-faults.test.ts',
  'test/engine/state/{gateway-state,state-store}.test.ts',
  'test/project/{gateway,connections/profiles}.test.ts',
  'test/serve/mysql.test.ts',
  'test/workflows/{check/machine-rules,hand-over/hand-over,machine/projects,snapshot/snapshots}.test.ts',
];
const notHere = process.platform === 'win32' ? needingPosix : [];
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
          exclude: [
            ...notHere,
            ...withMockedModules,
            ...onSharedCluster,
            ...onOwnClusters,
            ...onInstalledPackage,
          ],
          // Loading the source anew for each file would take a third of the time.
          isolate: false,
        },
      },
      { test: { ...quick, name: 'quick-mocked', include: withMockedModules, exclude: notHere } },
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
