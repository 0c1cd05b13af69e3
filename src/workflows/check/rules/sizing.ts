import { type Fault, fail, warn } from '../../../project/fault.ts';
import { findProperty } from '../../../project/manifest/blocks.ts';
import { heapFaults, heapOf, memoryCapFaults } from '../../../project/manifest/memory-faults.ts';
import { DEFAULT_REPLICAS, type Manifest } from '../../../project/manifest/types.ts';
import { formatMemory } from '../../../project/settings/memory.ts';
import type { Yaml } from '../../../project/yaml/file.ts';
import { clusterRule, manifestRule } from '../manifest-rule.ts';
import { type Rule, Skip } from '../rule.ts';

/** Below this, large results exhaust the API. */
const LEAST_API_BYTES = 2 * 2 ** 30;

export const heap: Rule = clusterRule(
  {
    name: 'heap',
    finds: 'No `-Xmx`, or one above the memory limit (`4G` is less than `-Xmx4G`). `--fix` adds one.',
    manual: 'P2 F1 F9 O1',
  },
  'Each role sets -Xmx below its memory limit.',
  heapFaults,
);

export const memoryCaps: Rule = clusterRule(
  {
    name: 'memory-caps',
    finds: 'Memory caps that the heaps cannot hold. A cluster cap of one heap or more warns.',
    manual: 'F9 O9',
  },
  'No memory cap is above the heap.',
  (cluster) => {
    const faults = memoryCapFaults(cluster);
    if (faults.length > 0 || (heapOf(cluster.coordinator) && heapOf(cluster.workers))) return faults;
    throw new Skip('A role has no -Xmx to hold its memory caps against.');
  },
);

export const autoscaling: Rule = clusterRule(
  { name: 'autoscaling', finds: 'Warns of autoscaling, which the platform ignores.' },
  'The cluster does not rely on autoscaling.',
  (_cluster, { yaml }) => autoscalingIn(yaml.at('spec', 'trino')),
);

export const replicas: Rule = clusterRule(
  {
    name: 'replicas',
    finds: 'No workers, or several coordinators. An unset count is a warning.',
    manual: 'P3 F12',
  },
  'The count of workers is set.',
  ({ coordinator, workers }, { yaml }) => {
    const written = yaml.at('spec', 'trino', 'workers', 'replicas');
    const faults: Fault[] = [];
    if (written.value == null) {
      const message = `workers.replicas is not set, so the platform starts ${DEFAULT_REPLICAS}.`;
      faults.push(warn(message, written.place, 'Set it to the count that you mean.'));
    }
    if (
      workers.replicas?.value === 0 &&
      findProperty(coordinator.configProperties, 'node-scheduler.include-coordinator')?.value !== 'true'
    ) {
      faults.push(
        fail('With no workers, no query can run.', written.place, 'Set workers.replicas to 1 or more.'),
      );
    }
    if (coordinator.replicas && coordinator.replicas.value !== 1) {
      faults.push(
        fail(
          'A cluster has exactly one coordinator.',
          coordinator.replicas.place,
          'Remove this, and add workers instead.',
        ),
      );
    }
    return faults;
  },
);

export const apiSizing: Rule = manifestRule(
  {
    name: 'api-sizing',
    finds: 'Warns of an API with no replicas, no memory limit, or one below 2 GiB.',
    manual: 'P7',
    otherwise: 'The API has replicas and resources of its own.',
    absent: 'The manifest has no spec.',
  },
  ({ yaml }) => yaml.at('spec').value ?? undefined,
  (_spec, manifest) => apiFaults(manifest),
);

function autoscalingIn(yaml: Yaml): Fault[] {
  return yaml.entries().flatMap(([key, child]) => {
    if (!/^auto_?scal/i.test(key)) return autoscalingIn(child);
    if (child.value === false || child.at('enabled').value === false) return [];
    return [
      warn(
        'The platform accepts autoscaling, and does nothing with it.',
        child.place,
        'Remove it, and set workers.replicas.',
      ),
    ];
  });
}

function apiFaults({ api, yaml }: Manifest): Fault[] {
  const written = yaml.at('spec', 'api');
  if (!api)
    return [warn('The API is not sized.', written.place, 'Add spec.api, with replicas and resource.')];
  const limit = api.resources.limit.memoryBytes;
  const faults: Fault[] = [];
  if (written.at('replicas').value == null || api.replicas?.value === 0) {
    faults.push(
      warn(
        'The API has no replicas set.',
        written.at('replicas').place,
        'Set spec.api.replicas to 1 or more.',
      ),
    );
  }
  if (written.at('resource', 'limit', 'memory').value == null) {
    faults.push(
      warn(
        'The API has no memory limit of its own.',
        api.place,
        'Set spec.api.resource.limit.memory to 2Gi or more.',
      ),
    );
  }
  if (limit && limit.value < LEAST_API_BYTES) {
    faults.push(
      warn(
        `The API is limited to ${formatMemory(limit.value / 2 ** 20)}, which large results exhaust.`,
        limit.place,
        'Give it 2Gi or more.',
      ),
    );
  }
  return faults;
}
