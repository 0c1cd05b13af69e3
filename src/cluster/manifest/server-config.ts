import { count } from '../../core/words.ts';
import type { Properties } from '../../project/catalogs/properties.ts';
import { isSecretKey } from '../../project/catalogs/variables.ts';
import type { ManagedCluster, PropertiesBlock, Property, RoleSpec } from '../../project/manifest/types.ts';
import { formatMemory, heapMb } from '../../project/settings/memory.ts';
import type { Deployment, Install, ServerConfig, Stack } from '../render/stack.ts';
import { isTested, javaAccepts } from '../render/versions.ts';
import { writtenHeapMb } from './size.ts';

// `trinoServerConfig`, less whatever is true only of the platform's pods.

/** ldk writes its own, and says so in one line. */
const REPLACED_FLAG =
  /^-(Xm[xsn]|XX:(\w*HeapSize|\w*RAM\w*|[+-]Use(G1|Z|Serial|Parallel|Shenandoah)GC)\b|server$)/;
const REPLACED_KEY = /^(coordinator|http-server\.http\.port|node\.(environment|id|data-dir))$/;
/** These name the pod's files, open ports, or would write the heap and its secrets to disk. */
const PLATFORM_FLAG =
  /[=:]\/|^-(agent|javaagent|Xrun|Xlog|Dcom\.sun\.management|Dnode\.|Dconfig=|XX:\+(HeapDump|AlwaysPreTouch))/;
const PLATFORM_KEY =
  /^(http-server\.(https?\.(enabled|port)|https\.|authentication\.|log\.)|web-ui\.authentication|management\.user|internal-communication\.|discovery|jmx\.|log\.|plugin\.|catalog\.|node\.(bind-ip|.*address)|query-manager\.required-workers$)|(\.port|config-files?)$/;
/** They print every setting, secrets included. */
const BOOTSTRAP_LOGGER = /bootstrap/i;
const NODE_CAPS = ['query.max-memory-per-node', 'memory.heap-headroom-per-node'];
const SPILL_PATH = 'spiller-spill-path';

interface LocalFacts extends Pick<Stack, 'workers' | 'memoryMb' | 'install' | 'fullJit'> {
  /** Whether ldk.yaml sets trino.memory, which then decides the heap. */
  readonly memoryIsSet: boolean;
}

export function adaptCluster(file: string, cluster: ManagedCluster, local: LocalFacts): Deployment {
  const [coordinator, worker] = [adaptRole(cluster.coordinator, local), adaptRole(cluster.workers, local)];
  const running = local.workers > 0 ? [coordinator, worker] : [coordinator];
  const replicas = cluster.workers.replicas?.value ?? local.workers;
  const leftOut = [...new Set(running.flatMap((role) => role.leftOut))];
  const adaptations = [
    isTested(local.install.version)
      ? `local ports, paths and names; a serial GC${local.fullJit ? '' : ' and less JIT'}, to start fast`
      : 'local ports, paths and names; the G1 collector',
    ...(replicas === local.workers ? [] : [`${count(local.workers, 'worker')} in place of ${replicas}`]),
    ...new Set(running.flatMap((role) => role.changes)),
    ...(leftOut.length > 0 ? [`left out: ${leftOut.join(', ')}`] : []),
  ];
  return { file, coordinator: coordinator.config, worker: worker.config, adaptations };
}

function adaptRole(
  role: RoleSpec,
  local: LocalFacts,
): { config: ServerConfig; changes: string[]; leftOut: string[] } {
  const [written, room] = [writtenHeapMb(role), heapMb(local.memoryMb)];
  const heap = local.memoryIsSet ? room : Math.min(written ?? room, room);
  const flags = (role.jvmConfig?.value ?? [])
    .map(({ value }) => value)
    .filter((flag) => !REPLACED_FLAG.test(flag));
  const keptFlags = flags.filter((flag) => suitsFlag(flag, local.install));
  const config = split(role.configProperties, suitsProperty);
  const node = split(role.nodeProperties, suitsProperty);
  const log = split(role.logProperties, ({ key }) => !BOOTSTRAP_LOGGER.test(key));
  const caps = scaledCaps(config.kept, heap / (written ?? heap));
  return {
    config: {
      heapMb: heap,
      jvmFlags: keptFlags,
      // Where production's limits apply, a query that outgrows them should fail here too.
      keepsQueryLimits: heap === written || NODE_CAPS.some((key) => key in config.kept),
      configProperties: {
        ...config.kept,
        ...caps,
        ...(SPILL_PATH in config.kept && { [SPILL_PATH]: 'spill' }),
      },
      nodeProperties: node.kept,
      logProperties: log.kept,
    },
    changes: [
      ...(written && written !== heap
        ? [`a heap of ${formatMemory(heap)} in place of ${formatMemory(written)}`]
        : []),
      ...Object.entries(caps).map(([key, value]) => `${key}=${value}, in step with the heap`),
    ],
    leftOut: [
      // Without its value, which may be a secret.
      ...flags.filter((flag) => !keptFlags.includes(flag)).map((flag) => flag.replace(/=.*/, '')),
      ...[config, node, log].flatMap(({ leftOut }) => leftOut),
    ],
  };
}

function suitsFlag(flag: string, install: Install): boolean {
  return !PLATFORM_FLAG.test(flag) && !isSecretKey(flag.replace(/=.*/, '')) && javaAccepts(flag, install);
}

function suitsProperty({ key, value }: Property): boolean {
  return key === SPILL_PATH || !(PLATFORM_KEY.test(key) || isSecretKey(key) || /^\/|\$\{/.test(value));
}

function split(
  block: PropertiesBlock | undefined,
  suits: (property: Property) => boolean,
): { kept: Properties; leftOut: string[] } {
  const properties = (block?.value ?? []).filter(({ key }) => !REPLACED_KEY.test(key));
  return {
    kept: Object.fromEntries(properties.filter(suits).map(({ key, value }) => [key, value])),
    leftOut: properties.filter((property) => !suits(property)).map(({ key }) => key),
  };
}

/** Trino refuses to start with caps that a smaller heap cannot hold. */
function scaledCaps(properties: Properties, ratio: number): Properties {
  const scaled = NODE_CAPS.flatMap((key) => {
    const [, amount, prefix] = /^([\d.]+)\s*([kMGTP]?)B$/.exec(properties[key] ?? '') ?? [];
    const mb = Number(amount) * 1024 ** (' kMGTP'.indexOf(prefix || ' ') - 2);
    return amount && ratio < 1 ? [[key, `${Math.max(1, Math.floor(mb * ratio))}MB`]] : [];
  });
  return Object.fromEntries(scaled);
}
