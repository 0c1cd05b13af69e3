import { type Fault, fail, insertAbove, warn } from '../fault.ts';
import { formatMemory } from '../settings/memory.ts';
import { findProperty } from './blocks.ts';
import {
  DEFAULT_REPLICAS,
  type Located,
  type ManagedCluster,
  type Property,
  type RoleSpec,
} from './types.ts';

const MB = 2 ** 20;
const HEAP_OPTION = /^-(?:Xmx|XX:MaxHeapSize=)(.*)$/;
/** Trino's default for a query's share of a node, and also for the headroom. */
const DEFAULT_SHARE = 0.3;
/** Of a memory limit, the heap that leaves the JVM enough for itself. */
const ADVISED_SHARE = 0.75;
const PER_NODE = 'query.max-memory-per-node';
const HEADROOM = 'memory.heap-headroom-per-node';
const CLUSTER_CAPS = ['query.max-memory', 'query.max-total-memory'];

/** In bytes. Undefined where the role sets none, or none that Java can read. */
export function heapOf(role: RoleSpec): Located<number> | undefined {
  const option = heapOption(role);
  const [, amount, unit] = /^(\d+)([kmgt]?)$/i.exec(HEAP_OPTION.exec(option?.value ?? '')?.[1] ?? '') ?? [];
  return option && amount ? { value: inBytes(amount, unit), place: option.place } : undefined;
}

/** Each role's heap against its memory limit. */
export function heapFaults({ coordinator, workers }: ManagedCluster): Fault[] {
  return [coordinator, workers].flatMap((role) => heapFault(role) ?? []);
}

/** Caps that Trino refuses at start, or that let a query outgrow the heap. */
export function memoryCapFaults(cluster: ManagedCluster): Fault[] {
  return [cluster.coordinator, cluster.workers].flatMap((role) => [
    ...[PER_NODE, HEADROOM, ...CLUSTER_CAPS].flatMap((key) => unreadableCap(role, key) ?? []),
    ...nodeCapFaults(role),
    ...CLUSTER_CAPS.flatMap(
      (key) => clusterCapFault(findProperty(role.configProperties, key), cluster) ?? [],
    ),
  ]);
}

function heapFault(role: RoleSpec): Fault | undefined {
  const [option, heap, limit] = [heapOption(role), heapOf(role), role.resources.limit.memoryBytes];
  const advised = `-Xmx${Math.floor(((limit?.value ?? 4096 * MB) * ADVISED_SHARE) / MB)}M`;
  if (!option) {
    const first = role.jvmConfig?.value[0];
    return fail(
      `No -Xmx is set for the ${role.role}, so the heap can outgrow the pod.`,
      role.jvmConfig?.place ?? role.place,
      `Give ${advised} a line of its own in spec.trino.${role.role}.trinoServerConfig.jvmConfig.`,
      first && limit && first.place.line !== role.jvmConfig?.place.line && !/\s/.test(first.value)
        ? [insertAbove(first.place, advised)]
        : [],
    );
  }
  if (!heap) {
    const fix = `Write a whole number and one letter, such as ${advised}.`;
    return fail(`Java cannot read ${option.value}, so the ${role.role} will not start.`, option.place, fix);
  }
  if (!limit) {
    const fix = `Set resource.limit.memory under spec.trino.${role.role}, or under spec.workflow.`;
    return warn(
      `No memory limit is set for the ${role.role}, to hold ${option.value} against.`,
      heap.place,
      fix,
    );
  }
  if (heap.value < limit.value) return undefined;
  const against = `the memory limit of ${size(limit.value)} on line ${limit.place.line}`;
  const fix = `Lower it to ${advised}, or raise the limit to ${Math.ceil(heap.value / ADVISED_SHARE / MB)}Mi.`;
  return heap.value === limit.value
    ? warn(
        `${option.value} for the ${role.role} equals ${against}, which leaves the JVM no room beside its heap.`,
        heap.place,
        fix,
      )
    : fail(
        `${option.value} for the ${role.role} is above ${against}, so the pod will be killed.`,
        heap.place,
        fix,
      );
}

/** Java takes the last. */
function heapOption({ jvmConfig }: RoleSpec): Located<string> | undefined {
  return jvmConfig?.value.findLast(({ value }) => HEAP_OPTION.test(value));
}

function unreadableCap({ configProperties }: RoleSpec, key: string): Fault | undefined {
  const cap = findProperty(configProperties, key);
  if (!cap || capBytes(cap, 0) !== undefined) return undefined;
  return fail(`Trino cannot read ${key}=${cap.value}.`, cap.place, 'Write a size such as 512MB or 2GB.');
}

function nodeCapFaults(role: RoleSpec): Fault[] {
  const heap = heapOf(role)?.value;
  const caps = [PER_NODE, HEADROOM].map((key) => findProperty(role.configProperties, key));
  const written = caps.find(Boolean);
  if (!heap || !written) return [];
  const [perNode = 0, headroom = 0] = caps.map((cap) => (cap ? capBytes(cap, heap) : heap * DEFAULT_SHARE));
  if (perNode + headroom <= heap) return [];
  const sum = `${PER_NODE} (${size(perNode)}) and ${HEADROOM} (${size(headroom)})`;
  return [
    fail(
      `${sum} add up to more than the heap of ${size(heap)}, so the ${role.role} will not start.`,
      written.place,
      `Remove ${written.key}, lower it, or raise -Xmx and the memory limit. Each of the two is 30% of the heap by default.`,
    ),
  ];
}

function clusterCapFault(cap: Property | undefined, { workers }: ManagedCluster): Fault | undefined {
  const heap = heapOf(workers)?.value;
  const bytes = cap && capBytes(cap, 0);
  if (!cap || !heap || !bytes || bytes < heap) return undefined;
  const total = heap * Math.max(1, workers.replicas?.value ?? DEFAULT_REPLICAS);
  const fix = `Remove ${cap.key}, or keep it below ${size(heap)}.`;
  return bytes > total
    ? fail(
        `${cap.key}=${cap.value} is more than all the workers' heaps together, ${size(total)}.`,
        cap.place,
        fix,
      )
    : warn(`${cap.key}=${cap.value} is not below one worker's heap of ${size(heap)}.`, cap.place, fix);
}

function capBytes({ key, value }: Property, heap: number): number | undefined {
  // Trino fills this in from its own environment.
  if (value.includes('${')) return 0;
  const [, amount, unit] = /^(\d+(?:\.\d+)?)\s*(%|[kMGTP]?B)$/.exec(value) ?? [];
  if (unit === '%') return CLUSTER_CAPS.includes(key) ? undefined : (heap * Number(amount)) / 100;
  return amount && unit ? inBytes(amount, unit.slice(0, -1)) : undefined;
}

function inBytes(amount: string, prefix: string | undefined): number {
  return Number(amount) * 1024 ** ' KMGTP'.indexOf(prefix?.toUpperCase() || ' ');
}

function size(bytes: number): string {
  return formatMemory(bytes / MB);
}
