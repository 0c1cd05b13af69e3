import { OLDEST_VERSION } from '../../project/settings/settings.ts';
import type { Install } from './stack.ts';

/** Everything that differs between releases of Trino or Java. One unknown key stops Trino from starting. */

/** The releases that the tests run, newest first. Only these are tuned. */
export const TESTED_VERSIONS = [476, 434] as const;
export const DEFAULT_VERSION: number = TESTED_VERSIONS[0];

/** A node logs this as the last step of its start. */
export const STARTED_LINE = 'SERVER STARTED';

interface VersionFacts {
  readonly oldestJava: number;
  readonly newestJava: number;
  /** How Iceberg reaches a local folder. */
  readonly fileSystem: 'hadoop' | 'local';
}

/** Each row holds until the next one. Older releases use a security API that Java 23 removed. */
const RELEASES: readonly (VersionFacts & { readonly from: number })[] = [
  { from: 434, oldestJava: 17, newestJava: 22, fileSystem: 'hadoop' },
  { from: 436, oldestJava: 21, newestJava: 22, fileSystem: 'hadoop' },
  { from: 447, oldestJava: 22, newestJava: 22, fileSystem: 'hadoop' },
  { from: 464, oldestJava: 23, newestJava: 23, fileSystem: 'hadoop' },
  { from: 471, oldestJava: 23, newestJava: 23, fileSystem: 'local' },
  { from: 474, oldestJava: 23, newestJava: 24, fileSystem: 'local' },
  { from: 476, oldestJava: 24, newestJava: 25, fileSystem: 'local' },
  { from: 479, oldestJava: 25, newestJava: 25, fileSystem: 'local' },
  // These are newer than this table, and may need a newer Java.
  { from: 485, oldestJava: 25, newestJava: Infinity, fileSystem: 'local' },
];

/** An unknown version gets the oldest row, whose Hadoop keys every release accepts. */
export function versionFacts(version: number | undefined): VersionFacts {
  return RELEASES.findLast(({ from }) => from <= (version ?? 0)) ?? (RELEASES[0] as VersionFacts);
}

export function officialImage(version: number = DEFAULT_VERSION): string {
  return `trinodb/trino:${version}`;
}

export function isTested(version: number | undefined): boolean {
  return TESTED_VERSIONS.some((tested) => tested === version);
}

/** These add functions and types, which any model may use. */
export function functionPlugins(version: number = OLDEST_VERSION): string[] {
  return ['geospatial', 'ml', 'teradata-functions', ...(version >= 468 ? ['functions-python'] : [])];
}

/** What Trino's newest launcher gives. Native nodes start without one, and an older one knows only the Javas of its day. */
const LAUNCHER_FLAGS: readonly { readonly fromJava: number; readonly flag: string }[] = [
  { fromJava: 21, flag: '-XX:+EnableDynamicAgentLoading' },
  { fromJava: 22, flag: '--add-modules=jdk.incubator.vector' },
  { fromJava: 24, flag: '--sun-misc-unsafe-memory-access=allow' },
  { fromJava: 24, flag: '--enable-native-access=ALL-UNNAMED' },
];

/** Without it, Java on arm64 can corrupt its heap: JDK-8369506. */
const ARM_FLAG = '-XX:-RewriteBytecodes';

export function launcherFlags(install: Install): string[] {
  const flags = LAUNCHER_FLAGS.filter(({ fromJava }) => fromJava <= javasOf(install).oldestJava);
  const isArm = install.runtime === 'native' ? install.java.isArm : install.isArm;
  return [...flags.map(({ flag }) => flag), ...(isArm ? [ARM_FLAG] : [])];
}

/** An image's Java is known only by its release of Trino, so a flag must suit each that could run it. */
function javasOf(install: Install): Pick<VersionFacts, 'oldestJava' | 'newestJava'> {
  return install.runtime === 'native'
    ? { oldestJava: install.java.major, newestJava: install.java.major }
    : versionFacts(install.version);
}

/** Flags of Trino's usual jvm.config files that stop some Javas from starting. */
const LIMITED_FLAGS: readonly { readonly flag: RegExp; readonly from: number; readonly to: number }[] = [
  { flag: /^--sun-misc-unsafe-memory-access/, from: 23, to: Infinity },
  { flag: /^-XX:.UseCompactObjectHeaders/, from: 25, to: Infinity },
  { flag: /^-XX:.G1UsePreventiveGC/, from: 17, to: 20 },
  { flag: /^-XX:GCLockerRetryAllocationCount/, from: 17, to: 24 },
  { flag: /^-Djava\.security\.manager/, from: 17, to: 23 },
];

export function javaAccepts(flag: string, install: Install): boolean {
  if (install.version === undefined) return true;
  const { oldestJava, newestJava } = javasOf(install);
  return LIMITED_FLAGS.every(
    (limit) => !limit.flag.test(flag) || (limit.from <= oldestJava && newestJava <= limit.to),
  );
}

/** Settings that trade a large cluster's needs for a quick start. */
export const TUNING = {
  jvm: [
    '-XX:+UseSerialGC',
    '-Xms128M',
    // Below this size, loading classes sets off no full collection.
    '-XX:MetaspaceSize=256M',
    // The library that measures objects would start further JVMs, to learn addresses that Trino never asks for.
    '-Djol.skipHotspotSAAttach=true',
  ],
  everyNode: { 'http-server.log.enabled': 'false' },
  // The detector keeps a new worker out until it has answered a run of pings, and the cache hides it for a second.
  coordinator: { 'failure-detector.enabled': 'false', 'discovery.store-cache-ttl': '0s' },
} as const;

/** Session properties that keep a statement over few rows in few stages and threads. Their names vary by release. */
export function smallQueryProperties(release: unknown): Readonly<Record<string, string>> | undefined {
  if (release !== 476) return undefined;
  return {
    distinct_aggregations_strategy: 'single_step',
    redistribute_writes: 'false',
    scale_writers: 'false',
    task_concurrency: '1',
    task_scale_writers_enabled: 'false',
  };
}
