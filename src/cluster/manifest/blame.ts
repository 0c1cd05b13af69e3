import type { Place } from '../../core/errors.ts';
import { heapOf } from '../../project/manifest/memory-faults.ts';
import type { RoleSpec } from '../../project/manifest/types.ts';

/** The line of a role's `trinoServerConfig` that a node's cause of death points to, and what to do about it. */
export function blameManifest(cause: string, role: RoleSpec): { place: Place; fix: string } | undefined {
  const heap = heapOf(role);
  if (heap && /ran out of memory|heap/i.test(cause) && !cause.includes('rejected the flag')) {
    const fix =
      'Raise -Xmx and the memory limit in the manifest, or set trino.memory in ldk.yaml, which wins over them.';
    return { place: heap.place, fix };
  }
  // An image's launcher does not say which flag it was.
  if (role.jvmConfig && cause.includes('java -version')) {
    return { place: role.jvmConfig.place, fix: 'Look among these flags for one that Java does not know.' };
  }
  const flag = /rejected the flag (\S+)/.exec(cause)?.[1];
  const words = cause.split(/[\s':(),]+/);
  const properties = [role.configProperties, role.nodeProperties].flatMap((block) => block?.value ?? []);
  const line = flag
    ? role.jvmConfig?.value.find(({ value }) => value.includes(flag))
    : properties.find(({ key }) => key.includes('.') && words.includes(key));
  const fix =
    'Correct or remove this line, or set trino.version in ldk.yaml to the release that production runs.';
  return line && { place: line.place, fix };
}
